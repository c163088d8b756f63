apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "millrace.name" . }}-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
