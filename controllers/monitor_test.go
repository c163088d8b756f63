package controllers_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const prometheusRules = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  names: {kind: PrometheusRule, plural: prometheusrules}
  scope: Namespaced
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

func TestKPIsBecomeARuleOnceTheKindExists(t *testing.T) {
	t.Parallel()
	ns, def := running(t)
	ns.edit("kpis: {failing: {processor: Receive, metric: errors, above: 3}}")
	must(t, applyYAML(kube, prometheusRules))
	rule := &unstructured.Unstructured{}
	rule.SetAPIVersion("monitoring.coreos.com/v1")
	rule.SetKind("PrometheusRule")
	read := func() error {
		return kube.Get(t.Context(), client.ObjectKey{Namespace: ns.name, Name: "orders-kpis"}, rule)
	}
	eventually(t, read)
	if spec := fmt.Sprint(rule.Object["spec"]); !strings.Contains(spec, "millrace_component_errors_total") {
		t.Errorf("the rule is %s", spec)
	}
	if got := ns.awaitFlow("Running").Status.Revision; got != def.Status.Revision {
		t.Errorf("a KPI made the new revision %s", got)
	}

	ns.edit("kpis: null")
	eventually(t, func() error {
		if !apierrors.IsNotFound(read()) {
			return errors.New("the rule is still there")
		}
		return nil
	})
}
