# docs/ui.png shows this flow, with billing hanging up on every call.
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: orders}
spec:
  parameters: {Note: gift}
  processors:
    Receive orders:
      type: GenerateFlowFile
      scheduling: {period: 100 ms}
      properties:
        Custom Text: '[{"total": 120}, {"total": 640}, {"total": 75}, {"total": 4800, "note": "#{Note}"}]'
        filename: orders.json
        note: "#{Note}"
    Split batch: {type: SplitJson, properties: {JsonPath Expression: "$[*]"}, autoTerminate: [original, failure]}
    Check/Orders: {type: InputPort}
    Check/Read total:
      type: EvaluateJsonPath
      properties: {Destination: flowfile-attribute, total: $.total}
      autoTerminate: [failure, unmatched]
    Check/Route by size: {type: RouteOnAttribute, properties: {large: "${total:gt(1000)}"}}
    Check/Large: {type: OutputPort}
    Check/Small: {type: OutputPort}
    Approve: {type: UpdateAttribute, properties: {approved: "true"}, autoTerminate: [success]}
    Call billing:
      type: InvokeHTTP
      properties: {HTTP Method: POST, HTTP URL: "#{Billing URL}"}
      scheduling: {period: 2 sec, penalty: 1 hour}
      autoTerminate: [Original, Response, No Retry]
  connections:
    Batches: {from: Receive orders, relationships: [success], to: Split batch}
    Orders: {from: Split batch, relationships: [split], to: Check/Orders}
    To read: {from: Check/Orders, to: Check/Read total}
    To route: {from: Check/Read total, relationships: [matched], to: Check/Route by size}
    Large: {from: Check/Route by size, relationships: [large], to: Check/Large}
    Small: {from: Check/Route by size, relationships: [unmatched], to: Check/Small}
    To approve: {from: Check/Small, to: Approve}
    To bill: {from: Check/Large, to: Call billing, maxCount: 200}
    Try again: {from: Call billing, relationships: [Retry, Failure], to: Call billing}
