{{- /* files/role.yaml is generated from the RBAC markers under controllers/. */}}
{{- $rules := (.Files.Get "files/role.yaml" | fromYaml).rules }}
{{- $exposing := .Files.Get "files/inbound-rules.yaml" | fromYaml }}
{{- range .Values.inbound.allow }}
{{- $rules = concat $rules (get $exposing . | default list) }}
{{- end }}
{{- range .Values.watchNamespaces | default (list "") }}
{{ include "millrace.grant" (dict "root" $ "name" "operator" "namespace" . "rules" $rules) }}
{{- end }}
