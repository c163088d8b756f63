{{- /* files/role.yaml is generated from the RBAC markers under controllers/. */}}
{{- $rules := (.Files.Get "files/role.yaml" | fromYaml).rules }}
{{- range .Values.watchNamespaces | default (list "") }}
{{ include "millrace.grant" (dict "root" $ "name" "operator" "namespace" . "rules" $rules) }}
{{- end }}
