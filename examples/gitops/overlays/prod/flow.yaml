apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: relay
spec:
  parameters:
    Environment: prod
    Receiver URL: https://receiver:8443/events
  processors:
    Forward:
      scheduling: {concurrency: 4}
  replicas: 2
