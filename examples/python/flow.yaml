apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: redact}
spec:
  processors:
    Generate:
      type: GenerateFlowFile
      properties: {Custom Text: Please charge 4111111111111111., kind: card}
      scheduling: {period: 1 min}
    Redact:
      type: Redact
      python:
        configMapKeyRef: {name: redact, key: Redact.py}
      properties: {Pattern: '\d{16}', Replacement: "[${kind}]"}
    Log:
      type: LogAttribute
      properties: {Log Payload: "true"}
      autoTerminate: [success]
    Failed: {type: Funnel}
  connections:
    To redact: {from: Generate, relationships: [success], to: Redact}
    To log: {from: Redact, relationships: [success], to: Log}
    Failures: {from: Redact, relationships: [failure], to: Failed}
