{{- /* An operator that is limited to some namespaces still reads the environment's objects in its own. */}}
{{- if and .Values.watchNamespaces (or .Values.trust.secrets .Values.hadoop.configMaps .Values.hadoop.secrets) }}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "configmaps" "secrets") "verbs" (list "get" "list" "watch")) }}
{{ include "millrace.grant" (dict "root" . "name" "environment" "namespace" .Release.Namespace "rules" $rules) }}
{{- end }}
