{{- if not .Values.secret.existingSecret }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace (include "highwater.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "highwater.name" . }}
  labels: {{- include "highwater.labels" . | nindent 4 }}
  annotations:
    # Every installed hook's token depends on it, so it outlives the release, as the volumes do.
    helm.sh/resource-policy: keep
data:
  {{ .Values.secret.key }}: {{ dig "data" .Values.secret.key (randAlphaNum 64 | b64enc) $earlier | quote }}
{{- end }}
