{{/* The prefix of every object's name. It leaves room for the longest suffix. */}}
{{- define "millrace.name" -}}
{{- ternary .Release.Name (printf "%s-millrace" .Release.Name) (contains "millrace" .Release.Name) | trunc 47 | trimSuffix "-" }}
{{- end }}

{{- define "millrace.selector" -}}
app.kubernetes.io/name: millrace-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "millrace.labels" -}}
{{ include "millrace.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes a list of the root context, the image's name, and the whole reference if the values give one. */}}
{{- define "millrace.image" -}}
{{- $root := first . }}
{{- $image := $root.Values.image }}
{{- last . | default (printf "%s/millrace-%s:%s" (trimSuffix "/" $image.registry) (index . 1) ($image.tag | default $root.Chart.AppVersion)) }}
{{- end }}

{{/* The two issuers write Secrets of different types, and a Secret's type cannot change. */}}
{{- define "millrace.webhookSecret" -}}
{{ include "millrace.name" . }}-webhook{{ if .Values.webhook.certManager.enabled }}-tls{{ end }}
{{- end }}
