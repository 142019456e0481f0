{{- if .Values.rules }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "driftline.rulesConfigMap" . }}
  labels:
    {{- include "driftline.labels" (list . "worker") | nindent 4 }}
data:
  rules.yaml: | {{- toYaml .Values.rules | nindent 4 }}
{{- end }}
