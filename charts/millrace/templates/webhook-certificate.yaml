{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "millrace.name" .) }}
{{- $secret := include "millrace.webhookSecret" . }}
{{- $certManager := .Values.webhook.certManager }}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list $secret) "verbs" (list "get")) }}
{{- if $certManager.enabled }}
{{- if not $certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
spec:
  secretName: {{ $secret }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  issuerRef: {{- $certManager.issuerRef | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- else }}
{{- /* The operator fills this in. The chart gives it no data, so an upgrade keeps the certificate. */}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
{{- $rules = concat $rules (list
  (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list $secret) "verbs" (list "update"))
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "list" "watch"))
) }}
{{- $group := list "admissionregistration.k8s.io" }}
{{- $resource := list "validatingwebhookconfigurations" }}
{{ include "millrace.grant" (dict "root" . "name" "webhook-ca" "namespace" "" "rules" (list
  (dict "apiGroups" $group "resources" $resource "verbs" (list "list" "watch"))
  (dict "apiGroups" $group "resources" $resource "resourceNames" (list $name) "verbs" (list "update"))
)) }}
{{- end }}
{{ include "millrace.grant" (dict "root" . "name" "webhook" "namespace" .Release.Namespace "rules" $rules) }}
{{- end }}
