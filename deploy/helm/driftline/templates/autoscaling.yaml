{{- if .Values.autoscaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "driftline.name" . }}
  labels:
    {{- include "driftline.labels" (list . "worker") | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "driftline.name" . }}
  minReplicaCount: {{ .Values.autoscaling.minReplicas }}
  maxReplicaCount: {{ .Values.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling.prometheusAddress must be set" .Values.autoscaling.prometheusAddress | quote }}
        query: {{ include "driftline.lag" . | quote }}
        threshold: {{ int .Values.autoscaling.targetLag | quote }}
{{- end }}
