{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "driftline.name" . }}
  labels:
    {{- include "driftline.labels" (list . "worker") | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "driftline.selector" (list . "worker") | nindent 6 }}
  endpoints:
    - port: api
      path: /metrics
      scheme: {{ include "driftline.scheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
