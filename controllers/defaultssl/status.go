package defaultssl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust"
)

const (
	// notice is how long before its expiry a certificate is pointed out. It is
	// under the 30 days at which cert-manager renews its usual ones.
	notice = 28 * 24 * time.Hour
	// The API server forgets an event within hours, so it is given again this often.
	reminder = 24 * time.Hour
)

// report writes the service's status, and comes back when the clock will change it.
func (r *reconciler) report(ctx context.Context, service *v1alpha1.ControllerService, users []string, built manifest.Trust, storeErr error) (ctrl.Result, error) {
	before, status := service.DeepCopy(), &service.Status
	status.UsedBy = users[:min(len(users), v1alpha1.MaxUsedBy)]
	status.SystemRoots, status.Certificates = int32(built.SystemRoots), nil

	certificates := slices.Clone(built.Certificates)
	slices.SortStableFunc(certificates, func(a, b trust.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	var warnings component.Problems
	next := reminder
	for _, c := range certificates[:min(len(certificates), v1alpha1.MaxCertificates)] {
		status.Certificates = append(status.Certificates, v1alpha1.Certificate{
			Subject: subject(c), Source: c.Source, NotAfter: metav1.NewTime(c.NotAfter), Client: c.Client,
		})
		verb, left := "expired", time.Until(c.NotAfter)
		if left > notice {
			next = min(next, left-notice)
			continue
		}
		if left > 0 {
			verb, next = "expires", min(next, left)
		}
		warnings = append(warnings, component.Problem{
			Severity: component.Warning, Code: component.Invalid, Component: service.Spec.DisplayName,
			Message: fmt.Sprintf("the certificate %q of %s %s at %s; renew or remove it", subject(c), c.Source, verb, c.NotAfter.UTC().Format(time.RFC3339)),
		})
	}

	outcome := report.Ready("Valid", "The store holds %d certificates from Secrets and %d system roots", len(certificates), built.SystemRoots)
	switch {
	case errors.Is(storeErr, errTaken):
		outcome = report.Stalled("NameTaken", "%v", storeErr)
	case storeErr != nil:
		outcome = report.Reconciling("Retrying", "Cannot write the store: %v", storeErr)
	case built.Problems.HasErrors():
		if outcome = report.Refused(built.Problems); built.Files != nil {
			outcome.Message += ". The last good certificates stay in use"
		}
	}
	if err := r.reporter.Write(ctx, before, service, &status.Status, outcome, slices.Concat(built.Problems, warnings)); err != nil {
		return report.Retry(err)
	}
	r.warn(service, warnings)
	if storeErr != nil && !errors.Is(storeErr, errTaken) {
		return report.Retry(storeErr)
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

// A warned is the last event about a namespace's certificates.
type warned struct {
	message string
	at      time.Time
}

// warn gives one event for all the warnings, when they change and as a reminder.
func (r *reconciler) warn(service *v1alpha1.ControllerService, warnings component.Problems) {
	if len(warnings) == 0 {
		delete(r.warned, service.Namespace)
		return
	}
	message := warnings[0].Message
	if len(warnings) > 1 {
		message += fmt.Sprintf(" (and %d more in status.problems)", len(warnings)-1)
	}
	if last := r.warned[service.Namespace]; last.message != message || time.Since(last.at) >= reminder {
		r.warned[service.Namespace] = warned{message, time.Now()}
		r.reporter.Events.Eventf(service, nil, corev1.EventTypeWarning, "CertificateExpiring", "CheckExpiry", "%s", message)
	}
}

// subject is cut so that a status, an event and a label all take it.
func subject(c trust.Certificate) string {
	return fmt.Sprintf("%.150s", strings.ToValidUTF8(c.Subject.String(), ""))
}
