package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/internal/kubetest"
)

// The rules are written twice, as markers and in schema.go. This holds them together.
func TestLoadAgreesWithTheAPIServer(t *testing.T) {
	server := &envtest.Environment{CRDDirectoryPaths: []string{"../../config/crd/bases"}}
	config, err := kubetest.Start(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}

	flow, _, _ := strings.Cut(everything, "---")
	texts := []string{flow, minimal, head + "  replicas: 1", head + "  processors: {}"}
	for _, name := range []string{strings.Repeat("a", 52), strings.Repeat("a", 53), "a.b", "1a", "a-1", "A"} {
		texts = append(texts, strings.Replace(minimal, "orders", name, 1))
	}
	for field, values := range map[string][]string{
		"updateStrategy":      {"Drain", "drain"},
		"drainTimeoutSeconds": {"0", "-1"},
		"replicas":            {"0", "-1", "'1'", "2.0"},
		"size":                {"Small", "small"},
		"autoscaling":         {"{}", "{maxReplicas: 2}", "{minReplicas: 0, maxReplicas: 2}", "{minReplicas: 3, maxReplicas: 2}", "{maxReplicas: 2, scaleDownDelaySeconds: -1}"},
		"podTemplate":         {"{spec: {nodeSelector: {a: b}, containers: [{name: worker, env: [{name: A, value: b}]}]}}", "{spec: []}", "{labels: {}}"},
		"inbound":             {"{service: {type: NodePort, labels: {a: b}}}", "{service: {type: ExternalName}}", "{ingress: {}}", "{gateway: {}}", "{gateway: {name: a, routeKind: b}}", "{tls: {}}"},
		"kpis": {
			"{a: {metric: errors, above: 1}}", "{a: {metric: errors}}", "{a: {above: 1}}", "{a: {metric: errors, below: 1, severity: loud}}",
			"{a: {metric: errors, above: 1, group: a, processor: b}}",
		},
		"suspend":        {"yes", "'true'"},
		"source":         {"{}", "{configMapKeyRef: {name: a}}", "{configMapKeyRef: {key: a}}"},
		"parameters":     {"{a: ''}", "{a: 1}", "{a: no}", "{a: 2024-01-02}"},
		"parameterRefs":  {"{a: {kind: secret, name: a, key: a}}", "{a: {name: a, key: a}}", "{a: {kind: Secret, name: '', key: a}}"},
		"parametersFrom": {"[{}]", "[{secretRef: {}}]", "[{secretRef: {name: a}, configMapRef: {name: a}}]", "[" + strings.Repeat("{secretRef: {name: a}},", 65) + "]"},
		"connections":    {"{a: {maxCount: -1}}", "{a: {loadBalance: SingleNode}}", "{a: {loadBalance: x}}"},
		"services":       {"{a: {variables: {a: b}, parameterContext: c}}", "{a: {disabled: true}}"},
		"storage":        {"{size: 1Gi}", "{size: 1000}", "{size: 1 GB}"},
		"resources":      {"{limits: {cpu: 1}}", "{limits: {cpu: 500m}}", "{limits: {cpu: 0.5}}"},
		"volumes": {
			"[{name: a, mountPath: /a}]", "[{name: a, mountPath: /a, claim: {}}]", "[{name: a, mountPath: /a, claim: {}, emptyDir: {}}]",
			"[{name: A, mountPath: /a, claim: {}}]", "[{name: a, mountPath: /, claim: {}}]", "[{name: a, mountPath: '/a:b', claim: {}}]",
			"[{name: a, mountPath: /a, persistentVolumeClaim: {}}]",
			"[{name: a, mountPath: /a, secret: {secretName: s, items: [{key: k}]}}]",
			"[{name: a, mountPath: /a, claim: {}}, {name: a, mountPath: /b, claim: {}}]",
			"[{name: a, mountPath: /a, claim: {}}, {name: b, mountPath: /a, claim: {}}]",
		},
	} {
		for _, value := range values {
			texts = append(texts, fmt.Sprintf("%s  %s: %s", minimal, field, value))
		}
	}
	for _, spec := range []string{
		"{}", "{type: ''}", "{type: A}", "{type: A, displayName: B}", "{type: A, scheduling: {period: a, cron: b}}",
		"{type: A, scheduling: {concurrency: 0}}", "{type: A, retry: {count: -1}}", "{type: A, retry: {backoff: Sleep}}",
	} {
		for _, kind := range []string{"ProcessorConfig", "ControllerService"} {
			texts = append(texts, strings.Replace(head, "FlowDefinition", kind, 1)+"  "+spec)
		}
	}

	for _, text := range texts {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		object.SetNamespace("default")
		refusal := c.Create(t.Context(), &object, client.DryRunAll, client.FieldValidation("Strict"))
		if problems := load(text).Problems; problems.HasErrors() != (refusal != nil) {
			t.Errorf("%s\nthe API server says: %v\nLoad says: %v", text, refusal, problems)
		}
	}
}
