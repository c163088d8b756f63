package admission

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

// Options configures the webhook's server.
type Options struct {
	// Host and Port are where it listens. An empty Host is every address.
	Host string
	Port int
	// Secret holds its certificate, as tls.crt and tls.key.
	Secret client.ObjectKey

	// Configuration names a ValidatingWebhookConfiguration. If it is set, the
	// operator fills Secret with a certificate for DNSName, renews it, and makes
	// the configuration trust it. Otherwise that is left to cert-manager.
	Configuration string
	DNSName       string
	// SecretDir is where Secret is mounted. The renewer checks that it shows up there.
	SecretDir string
}

// A Server serves the webhook. It has to exist before the manager does.
type Server struct {
	webhook.Server
	options Options

	mu          sync.Mutex
	reader      client.Reader
	certificate *tls.Certificate
	read        time.Time
}

// NewServer returns a server for a manager's options.
func NewServer(options Options) *Server {
	s := &Server{options: options}
	s.Server = webhook.NewServer(webhook.Options{
		Host: options.Host, Port: options.Port,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) { config.GetCertificate = s.getCertificate }},
	})
	return s
}

// SetupWithManager registers the validators, and the certificate's renewal.
func (s *Server) SetupWithManager(mgr ctrl.Manager, registry *component.Registry, environment manifest.Environment) error {
	s.reader = mgr.GetAPIReader()
	err := errors.Join(register(mgr, registry, environment), mgr.AddReadyzCheck("webhook", s.StartedChecker()))
	if err != nil || s.options.Configuration == "" {
		return err
	}
	return rotator.AddRotator(mgr, &rotator.CertRotator{
		ControllerName: s.options.Configuration + "-certificate",
		FieldOwner:     "millrace",
		SecretKey:      s.options.Secret,
		CertDir:        s.options.SecretDir,
		CAName:         "millrace-webhook",
		CAOrganization: "Millrace",
		DNSName:        s.options.DNSName,
		IsReady:        make(chan struct{}),
		Webhooks:       []rotator.WebhookInfo{{Name: s.options.Configuration, Type: rotator.Validating}},
	})
}

// getCertificate reads the Secret from the API server, because a mount shows a new
// certificate only a minute or two later, and until then nothing would be checked.
func (s *Server) getCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.certificate != nil && time.Since(s.read) < 30*time.Second {
		return s.certificate, nil
	}
	certificate, err := s.readCertificate(hello.Context())
	s.certificate, s.read = cmp.Or(certificate, s.certificate), time.Now()
	if s.certificate == nil {
		return nil, fmt.Errorf("read the webhook's certificate from Secret %v: %w", s.options.Secret, err)
	}
	return s.certificate, nil
}

func (s *Server) readCertificate(ctx context.Context) (*tls.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var secret corev1.Secret
	if err := s.reader.Get(ctx, s.options.Secret, &secret); err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	return &certificate, nil
}
