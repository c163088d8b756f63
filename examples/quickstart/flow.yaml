# Splits a batch of orders and logs each one, marking the large ones for review.
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: quickstart
spec:
  parameters:
    Review Above: "1000"
  processors:
    Make orders:
      type: GenerateFlowFile
      scheduling: {period: 10 sec}
      properties:
        Custom Text: |
          [{"id": "A-1", "customer": "acme", "total": 120},
           {"id": "A-2", "customer": "globex", "total": 4800},
           {"id": "A-3", "customer": "initech", "total": 640}]
    Split batch:
      type: SplitJson
      properties: {JsonPath Expression: "$[*]"}
      autoTerminate: [original]
    Read fields:
      type: EvaluateJsonPath
      properties:
        Destination: flowfile-attribute
        id: $.id
        customer: $.customer
        total: $.total
    Route by size:
      type: RouteOnAttribute
      properties:
        large: "${total:gt(#{'Review Above'})}"
    Approve:
      type: LogMessage
      properties:
        Log Message: "approved ${id} from ${customer:toUpper()} for ${total}"
      autoTerminate: [success]
    Review:
      type: LogMessage
      properties:
        Log Message: "review ${id} from ${customer:toUpper()}: ${total} is above #{Review Above}"
      autoTerminate: [success]
    Report bad input:
      type: LogAttribute
      properties: {Log Level: warn}
      autoTerminate: [success]
  connections:
    Batches: {from: Make orders, relationships: [success], to: Split batch}
    Orders: {from: Split batch, relationships: [split], to: Read fields}
    To route: {from: Read fields, relationships: [matched], to: Route by size}
    Small: {from: Route by size, relationships: [unmatched], to: Approve}
    Large: {from: Route by size, relationships: [large], to: Review}
    Bad batches: {from: Split batch, relationships: [failure], to: Report bad input}
    Bad orders: {from: Read fields, relationships: [failure, unmatched], to: Report bad input}
