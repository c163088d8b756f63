{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "millrace.name" .) }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
spec:
  selector: {{- include "millrace.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
  {{- if .Values.webhook.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  {{- range list "flowdefinition" "processorconfig" "controllerservice" }}
  - name: {{ . }}s.millrace.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $.Values.webhook.failurePolicy }}
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        path: /validate-millrace-dev-v1alpha1-{{ . }}
    rules:
      - apiGroups: [millrace.dev]
        apiVersions: [v1alpha1]
        resources: [{{ . }}s]
        operations: [CREATE, UPDATE]
    {{- /* The API server decides this itself, so an outage cannot hold up a finalizer's removal. */}}
    matchConditions:
      - name: spec-changed
        expression: oldObject == null || object.spec != oldObject.spec
    {{- with $.Values.watchNamespaces }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
    {{- end }}
  {{- end }}
{{- end }}
