# Runs orders.json as it is, with this environment's settings laid over it.
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: orders
spec:
  source:
    configMapKeyRef: {name: orders-flow, key: orders.json}
  parametersFrom:
    - configMapRef: {name: environment}
  parameterRefs:
    API Key: {kind: Secret, name: billing, key: api-key}
  processors:
    Call billing:
      configRef: billing-api
---
# How every flow of this namespace calls the billing API.
apiVersion: millrace.dev/v1alpha1
kind: ProcessorConfig
metadata:
  name: billing-api
spec:
  type: InvokeHTTP
  properties:
    Request User-Agent: orders-flow
    Socket Read Timeout: 30 secs
  scheduling: {concurrency: 4, penalty: 1 sec}
---
# In NiFi this service belongs to a parent group, so the export holds only its name.
apiVersion: millrace.dev/v1alpha1
kind: ControllerService
metadata:
  name: billing-tls
spec:
  displayName: Billing TLS
  type: StandardSSLContextService
  properties:
    Truststore Type: PKCS12
  propertyRefs:
    Truststore Filename: {kind: Secret, name: billing, key: truststore.p12, asFile: true}
    Truststore Password: {kind: Secret, name: billing, key: truststore-password}
