{{- range $name, $flow := .Values.flows }}
{{- $spec := omit $flow "file" }}
{{- $shared := dict "configMapRef" (dict "name" (printf "%s-parameters" $.Release.Name)) }}
{{- $_ := set $spec "parametersFrom" (prepend ($flow.parametersFrom | default list) $shared) }}
{{- with $flow.file }}
{{- $source := dict "configMapKeyRef" (dict "name" (printf "%s-flow" $name) "key" (base .)) }}
{{- $_ := set $spec "source" (merge $source ($flow.source | default dict)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-flow
binaryData:
  {{ base . | quote }}: {{ $.Files.Get (printf "flows/%s" .) | required (printf "the chart has no file flows/%s" .) | b64enc }}
{{- end }}
---
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata:
  name: {{ $name | quote }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
