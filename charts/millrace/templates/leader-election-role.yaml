{{- $rules := list
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "create" "get" "update"))
  (dict "apiGroups" (list "" "events.k8s.io") "resources" (list "events") "verbs" (list "create" "patch"))
}}
{{ include "millrace.grant" (dict "root" . "name" "leader-election" "namespace" .Release.Namespace "rules" $rules) }}
