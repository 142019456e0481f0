{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "driftline.name" . }}
  labels:
    {{- include "driftline.labels" (list . "worker") | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: [{{ quote $.Values.ingress.host }}]
  {{- end }}
  rules:
    - host: {{ required "ingress.host must be set" .Values.ingress.host | quote }}
      http:
        paths:
          # Without the dashboard, health and metrics stay inside the cluster.
          - path: {{ ternary "/" "/api" .Values.dashboard.enabled }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "driftline.name" . }}
                port: {name: api}
{{- end }}
