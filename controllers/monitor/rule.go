package monitor

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/kpi"
)

// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=prometheusrules,verbs=get;create;patch;delete

var prometheusRule = schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "PrometheusRule"}

// A kind that may not exist cannot be watched. So it is looked for every
// kindCheck, and a rule that has not changed is read again every ruleCheck.
const kindCheck, ruleCheck = 10 * time.Second, 5 * time.Minute

// A ruleKind tells whether the cluster has PrometheusRules.
type ruleKind struct {
	mapper meta.RESTMapper

	mu      sync.Mutex
	checked time.Time
	found   bool
}

func (k *ruleKind) exists() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.checked) > kindCheck {
		_, err := k.mapper.RESTMapping(prometheusRule.GroupKind(), prometheusRule.Version)
		k.checked, k.found = time.Now(), err == nil
	}
	return k.found
}

// applyRule keeps the flow's PrometheusRule, or its lack of one.
func (r *reconciler) applyRule(ctx context.Context, def *v1alpha1.FlowDefinition, w *watched) error {
	var kpis []*kpi.KPI
	for _, t := range w.trackers {
		kpis = append(kpis, t.KPI)
	}
	if isStopped(def) {
		kpis = nil
	}
	rule := Rule(def, kpis, r.RuleLabels)
	hash := workload.Hash(rule)
	if hash == w.applied && (len(kpis) == 0 || time.Since(w.appliedAt) < ruleCheck) || !r.rules.exists() {
		return nil
	}
	err := r.syncRule(ctx, def, rule, len(kpis) > 0)
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsAlreadyExists(err) {
		w.applied, w.appliedAt = hash, time.Now() // asking again at once would change nothing
	}
	if err != nil && len(kpis) > 0 {
		r.reporter.Events.Eventf(def, nil, corev1.EventTypeWarning, "NoPrometheusRule", "Monitor", "%s", report.Cut(err.Error(), maxMessage))
	}
	return err
}

func (r *reconciler) syncRule(ctx context.Context, def *v1alpha1.FlowDefinition, rule *unstructured.Unstructured, wanted bool) error {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(prometheusRule)
	err := r.client.Get(ctx, client.ObjectKeyFromObject(rule), stored)
	ours := err == nil && workload.BelongsTo(stored, def)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case !wanted && ours:
		return client.IgnoreNotFound(r.client.Delete(ctx, stored, client.Preconditions{UID: new(stored.GetUID())}))
	case !wanted:
		return nil
	case err == nil && !ours:
		return apierrors.NewAlreadyExists(schema.GroupResource{Group: prometheusRule.Group, Resource: "prometheusrules"}, rule.GetName())
	case metav1.IsControlledBy(stored, def) && equality.Semantic.DeepEqual(stored.Object["spec"], rule.Object["spec"]) &&
		equality.Semantic.DeepDerivative(rule.GetLabels(), stored.GetLabels()):
		return nil
	}
	return r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(rule), client.FieldOwner("millrace"), client.ForceOwnership)
}

// Rule returns the PrometheusRule for a flow's KPIs.
func Rule(def *v1alpha1.FlowDefinition, kpis []*kpi.KPI, labels map[string]string) *unstructured.Unstructured {
	var alerts []any
	for _, k := range kpis {
		alerts = append(alerts, map[string]any{
			"alert": "MillraceKPIBreached", "expr": k.Expression(def.Namespace, def.Name), "for": kpi.Duration(k.For),
			"labels":      map[string]any{"severity": k.Severity, "namespace": def.Namespace, "flow": def.Name, "kpi": literal(k.Name)},
			"annotations": map[string]any{"summary": literal(fmt.Sprintf("%s/%s: %s", def.Namespace, def.Name, k.Breach))},
		})
	}
	rule := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"groups": []any{map[string]any{"name": "millrace-" + def.Name, "rules": alerts}}},
	}}
	own := map[string]string{}
	maps.Copy(own, labels)
	maps.Copy(own, workload.Selector(def))
	rule.SetGroupVersionKind(prometheusRule)
	rule.SetNamespace(def.Namespace)
	rule.SetName(def.Name + "-kpis")
	rule.SetLabels(own)
	rule.SetOwnerReferences([]metav1.OwnerReference{workload.Owner(def)})
	return rule
}

// literal keeps Prometheus from running text as a template.
func literal(text string) string {
	if strings.Contains(text, "{{") {
		return "{{ " + strconv.Quote(text) + " }}"
	}
	return text
}
