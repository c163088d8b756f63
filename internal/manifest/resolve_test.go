package manifest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

const everything = head + `
  source: {configMapKeyRef: {name: env, key: flow.json}, processGroup: Inner}
  parametersFrom:
    - secretRef: {name: db}
    - configMapRef: {name: absent, optional: true}
  parameters: {Size: "5", Password: plain, Host: a}
  parameterRefs:
    Password: {kind: Secret, name: db, key: password}
    Store: {kind: Secret, name: db, key: trust.jks, asFile: true}
    Token: {kind: Secret, name: absent, key: token}
  processors:
    Call:
      configRef: billing
      properties: {URL: inline}
      autoTerminate: [Original]
      scheduling: {cron: "0 0 6 * * ?"}
      retry: {count: 0}
  connections:
    In: {from: A, to: Call, maxCount: 0}
  volumes:
    - {name: own, mountPath: /own/, claim: {size: 1Gi}}
    - {name: in, mountPath: /in, readOnly: true, persistentVolumeClaim: {claimName: in}}
    - {name: tmp, mountPath: /scratch, emptyDir: {}}
---
apiVersion: millrace.dev/v1alpha1
kind: ProcessorConfig
metadata: {name: billing}
spec:
  type: Call
  propertyRefs: {URL: {kind: ConfigMap, name: env, key: url}}
  autoTerminate: [Response]
  scheduling: {period: 1 sec, concurrency: 4}
  retry: {relationships: [Retry], count: 3}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: env}
data: {flow.json: "{}", url: "http://billing"}
---
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {trust.jks: /u3+7Q==, password: b2xk}
stringData: {password: hunter2}
`

func resolve(t *testing.T, f manifest.Flow, options manifest.Options) *manifest.Resolution {
	t.Helper()
	r, err := manifest.Resolve(t.Context(), f.Getter, f.Definition, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestResolve(t *testing.T) {
	r := resolve(t, mustLoad(t, everything).Flows()[0], manifest.Options{
		FilesDir: "/files", Cluster: true, Parameters: map[string]string{"Host": "b", "Token": "t"},
	})
	expect(t, r.Problems)
	password := component.Value{Text: "hunter2", Sensitive: true}
	want := flow.Spec{
		Name: "orders", Source: []byte("{}"), Group: "Inner", MaxWorkers: 1, TimeZone: "UTC",
		Volumes:     &flow.Volumes{Lasting: []string{"/own"}},
		Environment: []component.Properties{{"password": password}, {}},
		Parameters: component.Properties{
			"Size": {Text: "5"}, "Host": {Text: "b"}, "Password": password,
			"Store": {Text: "/files/secret_db_trust.jks"}, "Token": {Text: "t", Sensitive: true},
		},
		Processors: map[string]flow.ProcessorSpec{"Call": {
			Type: "Call",
			Layers: []flow.Layer{
				{Resolved: component.Properties{"URL": {Text: "http://billing"}}},
				{Properties: map[string]string{"URL": "inline"}},
			},
			AutoTerminate: []string{"Response", "Original"},
			Scheduling:    flow.SchedulingSpec{Cron: "0 0 6 * * ?", Concurrency: 4},
			Retry:         &flow.RetrySpec{Relationships: []string{"Retry"}, Count: new(0)},
		}},
		Connections: map[string]flow.ConnectionSpec{"In": {From: "A", To: "Call", MaxCount: new(int64(0))}},
	}
	if diff := cmp.Diff(want, r.Spec, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestMissingReferences(t *testing.T) {
	r := resolve(t, mustLoad(t, head+`
  source: {configMapKeyRef: {name: gone, key: flow.json}}
  parametersFrom: [secretRef: {name: gone}]
  parameterRefs:
    Password: {kind: Secret, name: db, key: passwd}
    Store: {kind: Secret, name: db, key: store}
  processors:
    Call: {configRef: gone, propertyRefs: {URL: {kind: ConfigMap, name: gone, key: url}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}, data: {store: /u3+7Q==}}
---
apiVersion: millrace.dev/v1alpha1
kind: ControllerService
metadata: {name: pool}
spec: {type: Pool, propertyRefs: {Password: {kind: Secret, name: gone, key: password}}}
`).Flows()[0], manifest.Options{})
	expect(t, r.Problems,
		`error missing-value: source: needs ConfigMap "gone", which was not found; create it with the key "flow.json"`,
		`error missing-value: parametersFrom: needs Secret "gone"`,
		`#{Password}: needs the key "passwd", which Secret "db" does not have; did you mean "password"?`,
		`error invalid: #{Store}: the key "store" of Secret "db" is not UTF-8 text; set asFile`,
		`error missing-value: Call: needs ProcessorConfig "gone"`,
		`Call: property "URL": needs ConfigMap "gone"`,
	)
	expect(t, r.Spec.Shared[0].Problems, `pool (Pool): property "Password": needs Secret "gone"`)
	if got := r.Spec.Parameters["Password"]; !got.Unknown || !got.Sensitive {
		t.Errorf("a missing secret is %#v", got)
	}
}

var errDown = errors.New("the API server is down")

type failingSecrets struct{ manifest.Getter }

func (failingSecrets) Secret(context.Context, string) (*corev1.Secret, error) { return nil, errDown }

func TestFailedReadIsNoProblemOfTheFlow(t *testing.T) {
	f := mustLoad(t, everything).Flows()[0]
	if _, err := manifest.Resolve(t.Context(), failingSecrets{f.Getter}, f.Definition, manifest.Options{}); !errors.Is(err, errDown) {
		t.Errorf("got %v", err)
	}
}
