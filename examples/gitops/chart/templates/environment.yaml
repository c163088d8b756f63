apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-parameters
data: {{- toYaml .Values.parameters | nindent 2 }}
{{- range $name, $pem := .Values.trust }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-trust-{{ $name }}
  labels:
    millrace.dev/trust: "true"
data:
  ca.crt: {{ b64enc $pem }}
{{- end }}
