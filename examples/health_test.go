package examples_test

import (
	"fmt"
	"os"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"millrace.dev/millrace/api/v1alpha1"
)

// Flux judges by kstatus, and Argo CD by running the example's script on this interpreter.
func TestHealthChecks(t *testing.T) {
	var patch struct{ Data map[string]string }
	text, err := os.ReadFile("gitops/argocd/health.yaml")
	if err != nil || yaml.Unmarshal(text, &patch) != nil {
		t.Fatalf("cannot read the patch: %v", err)
	}
	ready := func(reason string) string { return `{type: Ready, status: "True", reason: ` + reason + `}` }
	unready := func(condition string) string {
		return `{type: Ready, status: "False", reason: R, message: why}, {type: ` + condition + `, status: "True", reason: R, message: why}`
	}
	for name, c := range map[string]struct {
		observed   int
		conditions string
		flux       kstatus.Status
		argo       string
	}{
		"new":           {-1, "", kstatus.InProgressStatus, "Progressing"},
		"stale success": {1, ready("Running"), kstatus.InProgressStatus, "Progressing"},
		"stale failure": {1, unready("Stalled"), kstatus.InProgressStatus, "Progressing"},
		"rolling":       {2, unready("Reconciling"), kstatus.InProgressStatus, "Progressing"},
		"broken":        {2, unready("Stalled"), kstatus.FailedStatus, "Degraded"},
		"running":       {2, ready("Running"), kstatus.CurrentStatus, "Healthy"},
		"suspended":     {2, ready("Suspended"), kstatus.CurrentStatus, "Suspended"},
	} {
		for _, kind := range []string{v1alpha1.KindFlowDefinition, v1alpha1.KindProcessorConfig, v1alpha1.KindControllerService} {
			var obj unstructured.Unstructured
			if err := yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {generation: 2}, status: {observedGeneration: %d, conditions: [%s]}}",
				v1alpha1.GroupVersion, kind, c.observed, c.conditions), &obj.Object); err != nil {
				t.Fatal(err)
			}
			if got, err := kstatus.Compute(&obj); err != nil || got.Status != c.flux {
				t.Errorf("Flux calls a %s %s %+v (%v), want %s", name, kind, got, err, c.flux)
			}
			if got := argoHealth(t, patch.Data["resource.customizations.health."+v1alpha1.GroupVersion.Group+"_"+kind], obj.Object); got != c.argo {
				t.Errorf("Argo CD calls a %s %s %s, want %s", name, kind, got, c.argo)
			}
		}
	}
}

func argoHealth(t *testing.T, script string, obj map[string]any) string {
	t.Helper()
	// Argo CD leaves out most of Lua's libraries.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, obj))
	if err := state.DoString(script); err != nil {
		t.Fatal(err)
	}
	return state.GetField(state.Get(-1), "status").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case int64:
		return lua.LNumber(value)
	default:
		return lua.LString(fmt.Sprint(value))
	}
	return table
}
