package flow_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAnExportAndItsRewritingAsYAMLPrintTheSame(t *testing.T) {
	exported := flow.Spec{
		Parameters: component.Properties{"password": secret("hunter2")},
		Source: parameterized(object{
			"controllerServices": list{part("DB", "Database", texts{"Size": "4"}, object{"scheduledState": "DISABLED"})},
			"processors": list{
				part("In", "Listen", texts{"Port": "8080"}, object{"position": object{"x": 1, "y": 2}}),
				part("Bill", "Call", texts{"host": "billing", "Method": "post", "Body Pool": "db", "Request Password": "#{password}"},
					object{"retriedRelationships": list{"reply"}, "retryCount": 3, "penaltyDuration": "5 m", "concurrentlySchedulableTaskCount": 4}),
			},
			"funnels": list{object{"identifier": "end"}},
			"connections": list{
				with(queue("in", "bill", "success"), object{"name": "To bill", "backPressureObjectThreshold": 0, "flowFileExpiration": "0 sec"}),
				with(queue("bill", "end", "reply"), object{"backPressureDataSizeThreshold": "2048 KB"}),
			},
		}, object{"name": "password", "sensitive": true}),
	}
	native := flow.Spec{
		Services: services{"DB": {Type: "Database", Layer: flow.Layer{Properties: texts{"Size": "4"}}}},
		Processors: processors{
			"In": {Type: "Listen", Layers: set(texts{"Port": "8080"})},
			"Bill": {
				Type:       "Call",
				Layers:     set(texts{"URL": "http://billing", "Method": "POST", "Body Pool": "DB", "Request Password": "other"}),
				Scheduling: flow.SchedulingSpec{Concurrency: 4, Penalty: "300 sec"},
				Retry:      &flow.RetrySpec{Relationships: []string{"Response"}, Count: new(3)},
			},
			"Funnel": {Type: "Funnel"},
		},
		Connections: connections{
			"To bill":                {From: "In", Relationships: []string{"success"}, To: "Bill", MaxCount: new(int64(0))},
			"Bill [reply] -> Funnel": {From: "Bill", Relationships: []string{"Response"}, To: "Funnel", MaxSize: "2 MB"},
		},
	}
	const want = `ports: [8080/TCP]
services:
  DB:
    type: test.Database
    properties:
      Size: "4"
processors:
  Bill:
    type: test.Call
    properties:
      Body Pool: DB
      Method: POST
      Request Password: '********'
      URL: http://billing
    scheduling:
      concurrency: 4
      penalty: 5 min
    retry:
      relationships: [Response]
      count: 3
    autoTerminate: [Trace]
  Funnel:
    type: Funnel
  In:
    type: test.Listen
    properties:
      Port: "8080"
connections:
  Bill [reply] -> Funnel:
    from: Bill
    relationships: [Response]
    to: Funnel
    maxSize: 2 MB
  To bill:
    from: In
    relationships: [success]
    to: Bill
    maxCount: 0
`
	equal(t, describe(t, compile(t, exported)), want)
	equal(t, describe(t, compile(t, native)), want)
}
