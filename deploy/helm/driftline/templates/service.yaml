apiVersion: v1
kind: Service
metadata:
  name: {{ include "driftline.name" . }}
  labels:
    {{- include "driftline.labels" (list . "worker") | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "driftline.selector" (list . "worker") | nindent 4 }}
  ports:
    - name: api
      port: {{ .Values.service.port }}
      targetPort: api
      appProtocol: {{ include "driftline.scheme" . }}
