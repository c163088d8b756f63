# What every environment has in common. relay.json refers to the Default NiFi SSL Context Service,
# so it trusts whatever the namespace's Secrets labelled millrace.dev/trust=true hold.
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: relay
spec:
  source:
    configMapKeyRef: {name: relay-flow, key: relay.json}
  parameterRefs:
    API Key: {kind: Secret, name: receiver, key: api-key}
