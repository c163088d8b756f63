{{/*
Grants rules to the operator. Takes a dict of root, name, rules and namespace.
An empty namespace makes the grant cluster-wide.
*/}}
{{- define "millrace.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "millrace.grant.metadata" . }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "millrace.grant.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "millrace.name" .root }}-{{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "millrace.name" .root }}-operator
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- define "millrace.grant.metadata" -}}
metadata:
  name: {{ include "millrace.name" .root }}-{{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "millrace.labels" .root | nindent 4 }}
{{- end }}
