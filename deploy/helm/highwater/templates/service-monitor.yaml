{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "highwater.name" . }}
  labels: {{- merge (include "highwater.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  # The alert rules expect the job to be named "highwater".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "highwater.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.authorization }}
      authorization: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
