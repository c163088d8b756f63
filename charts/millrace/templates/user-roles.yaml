{{- if .Values.rbac.aggregate }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "millrace.name" . }}-view
  labels: {{- include "millrace.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [millrace.dev]
    resources: [flowdefinitions, processorconfigs, controllerservices]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "millrace.name" . }}-edit
  labels: {{- include "millrace.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [millrace.dev]
    resources: [flowdefinitions, processorconfigs, controllerservices]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [millrace.dev]
    resources: [flowdefinitions/scale]
    verbs: [get, update, patch]
{{- end }}
