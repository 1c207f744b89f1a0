{{- with .Values.dashboard }}{{ if .enabled -}}
{{- /* Grafana refuses two dashboards with one uid or title, so each release has its own. */ -}}
{{- $name := print $.Release.Namespace "-" (include "unshill.name" $) -}}
{{- $own := dict "uid" (print "unshill-" (sha256sum $name | trunc 12)) "title" (print "Unshill: " $.Release.Namespace "/" $.Release.Name) -}}
{{- $dashboard := mergeOverwrite ($.Files.Get "files/dashboard.json" | mustFromJson) $own -}}
{{- $chosen := dict "namespace" $.Release.Namespace "job" (include "unshill.name" $) -}}
{{- range $variable := $dashboard.templating.list }}
{{- with get $chosen .name }}{{ $_ := set $variable "current" (dict "text" . "value" .) }}{{ end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels: {{- merge (include "unshill.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ $name }}.json: {{ toJson $dashboard | quote }}
{{- end }}{{ end }}
