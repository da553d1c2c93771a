{{- with include "highwater.basePolicy" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "highwater.name" $ }}-base
  labels: {{- include "highwater.labels" $ | nindent 4 }}
data:
  base-policy.yaml: {{ toJson . }}
{{- end }}
