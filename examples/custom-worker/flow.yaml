apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: pseudonyms}
spec:
  image: registry.example/custom-worker:1.0.0
  services:
    Pseudonyms:
      type: HMACPseudonyms
      custom: true
      propertyRefs:
        Key: {kind: Secret, name: pseudonyms, key: key}
  processors:
    Generate:
      type: GenerateFlowFile
      properties: {email: ada@example.com}
      scheduling: {period: 1 min}
    Hide:
      type: Pseudonymize
      custom: true
      properties: {Attribute: email, Pseudonym Service: Pseudonyms}
    Log:
      type: LogMessage
      properties: {Log Message: "order from ${email}"}
      autoTerminate: [success]
    Failed: {type: Funnel}
  connections:
    To hide: {from: Generate, relationships: [success], to: Hide}
    To log: {from: Hide, relationships: [success], to: Log}
    Failures: {from: Hide, relationships: [failure], to: Failed}
---
apiVersion: v1
kind: Secret
metadata: {name: pseudonyms}
stringData: {key: an example key}
