apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: relay
spec:
  parameters:
    Environment: dev
    Receiver URL: https://receiver:8443/test-events
  storage: {size: 1Gi}
