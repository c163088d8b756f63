//go:build integration

package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"millrace.dev/millrace/internal/kpi"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/metrics"
	"millrace.dev/millrace/test/servers"
)

type idleWorker struct {
	admin.Worker
	plan *flow.Plan
}

func (w idleWorker) Outline(context.Context) (*flow.Plan, error) { return w.plan, nil }
func (idleWorker) Status(context.Context) (admin.Status, error)  { return admin.Status{}, nil }

const ruleTest = `
rule_files: [rules.json]
tests:
  - interval: 1m
    input_series:
      - {series: 'millrace_connection_queued_flowfiles{namespace="shop",flow="orders",id="q.1"}', values: 9000+0x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: MillraceKPIBreached
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, flow: orders, kpi: backlog}
            exp_annotations: {summary: 'shop/orders: queuedFlowFiles of processor "{{ \"G/Send" is above 5000'}
          - exp_labels: {severity: warning, namespace: shop, flow: orders, kpi: quiet}
            exp_annotations: {summary: 'shop/orders: flowFilesOut of group "{{ \"G" is below 1 in 2 min'}
`

func TestIntegrationPromtoolAcceptsMetricsAndRules(t *testing.T) {
	servers.Debian(t, "prometheus")
	dir := t.TempDir()
	promtool := func(stdin string, args ...string) {
		cmd := exec.Command("promtool", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
	def, plan := orders()
	page := httptest.NewRecorder()
	metrics.Handler(idleWorker{plan: plan}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	promtool(page.Body.String(), "check", "metrics")

	kpis, _ := kpi.Compile(def.Spec.KPIs, plan)
	rules, _ := json.Marshal(Rule(def, kpis, nil).Object["spec"])
	for name, data := range map[string][]byte{"rules.json": rules, "test.yaml": []byte(ruleTest)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	promtool("", "check", "rules", "rules.json")
	promtool("", "test", "rules", "test.yaml")

	dashboard, err := os.ReadFile("../../charts/millrace/files/dashboard.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, series := range regexp.MustCompile(`millrace_\w+`).FindAll(dashboard, -1) {
		if !bytes.Contains(page.Body.Bytes(), []byte("\n"+string(series)+"{")) {
			t.Errorf("the dashboard shows %s, which no worker serves", series)
		}
	}
}
