{{/* Short enough to leave room for the suffixes of jobs. */}}
{{- define "driftline.name" -}}
{{- $name := ternary .Release.Name (printf "%s-driftline" .Release.Name) (contains "driftline" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "driftline.selector" -}}
app.kubernetes.io/name: driftline
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "driftline.labels" -}}
{{- $root := first . -}}
{{ include "driftline.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "driftline.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end -}}

{{- define "driftline.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "driftline.name" .) "default" .Values.serviceAccount.create) -}}
{{- end -}}

{{- define "driftline.scheme" -}}
{{ if .Values.api.tlsSecret }}https{{ else }}http{{ end }}
{{- end -}}

{{- define "driftline.url" -}}
{{ include "driftline.scheme" . }}://{{ include "driftline.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
{{- end -}}

{{- define "driftline.rulesConfigMap" -}}
{{- if and .Values.rules .Values.existingRulesConfigMap -}}
{{- fail "set rules or existingRulesConfigMap, not both" -}}
{{- else if .Values.rules -}}
{{ include "driftline.name" . }}-rules
{{- else -}}
{{ .Values.existingRulesConfigMap }}
{{- end -}}
{{- end -}}

{{/* The PromQL matchers of this release's workers. */}}
{{- define "driftline.series" -}}
namespace="{{ .Release.Namespace }}",service="{{ include "driftline.name" . }}"
{{- end -}}

{{/* Every worker reports the same shared queue, so the lag of a lane is their maximum and not their sum. */}}
{{- define "driftline.lag" -}}
sum(max by (lane) (driftline_queue_lag{ {{- include "driftline.series" . -}} }))
{{- end -}}
