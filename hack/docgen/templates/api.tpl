{{- define "gvList" -}}
<!-- Generated from api/v1alpha1 by `make generate`. -->

# API reference
{{ range . }}
The group `{{ .GroupVersionString }}` has these kinds. All are namespaced, and refer only to objects in their own namespace.
{{ $group := . }}{{ range .SortedKinds }}
- {{ $group.TypeForKind . | markdownRenderTypeLink }}
{{- end }}

Parameters and properties are strings, as in a ConfigMap, so quote numbers and booleans. A field in bold is required.
{{ range .SortedTypes }}{{ if .GVK }}{{ template "type" . }}{{ end }}{{ end -}}
{{ range .SortedTypes }}{{ if and (not .GVK) (markdownShouldRenderType .) }}{{ template "type" . }}{{ end }}{{ end -}}
{{ end -}}
{{ end -}}

{{- define "type" }}
## {{ .Name }}

{{ .Doc | trim | replace "\n" " " }}

| Field | Description | Default | Limits |
|---|---|---|---|
{{ range .Members -}}
{{ $optional := or (has "Optional: {}" .Validation) (eq .Name "metadata") -}}
| {{ if $optional }}`{{ .Name }}`{{ else }}**`{{ .Name }}`**{{ end }} _{{ markdownRenderType .Type }}_ | {{ .Doc | trim | replace "\n" " " }} | {{ .Default }} | {{ without .Validation "Optional: {}" "Required: {}" | join "<br>" }} |
{{ end -}}
{{ end -}}
