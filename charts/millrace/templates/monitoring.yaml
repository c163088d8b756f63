{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "millrace.name" . }}-workers
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "millrace.labels" . | fromYaml) $monitoring.labels | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    {{- with .Values.watchNamespaces }}
    matchNames: {{ toJson . }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/name: millrace-worker
  podMetricsEndpoints:
    - port: admin
      interval: {{ $monitoring.podMonitor.interval }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "millrace.name" . }}-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "millrace.labels" . | fromYaml) $monitoring.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "millrace.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $monitoring.podMonitor.interval }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "millrace.name" . }}-dashboard
  namespace: {{ $monitoring.dashboard.namespace | default .Release.Namespace }}
  labels: {{- merge (include "millrace.labels" . | fromYaml) $monitoring.dashboard.labels | toYaml | nindent 4 }}
data:
  millrace.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
