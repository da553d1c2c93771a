{{- define "highwater.name" -}}
{{- ternary .Release.Name (printf "%s-highwater" .Release.Name) (contains "highwater" .Release.Name) | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "highwater.selector" -}}
app.kubernetes.io/name: highwater
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "highwater.labels" -}}
{{ include "highwater.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The text of the base policy in the values, if any. */}}
{{- define "highwater.basePolicy" -}}
{{- with (.Values.basePolicy | default dict).policy }}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toYaml . }}{{ end }}
{{- end }}
{{- end }}
