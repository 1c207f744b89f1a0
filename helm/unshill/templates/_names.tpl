{{/* Short enough that a CronJob's name, with our suffix, stays within its 52 characters. */}}
{{- define "unshill.name" -}}
{{- $name := .Values.fullnameOverride | default (contains "unshill" .Release.Name | ternary .Release.Name (print .Release.Name "-unshill")) | replace "." "-" -}}
{{- if not (regexMatch "^[a-z]" $name) }}{{ $name = print "unshill-" $name }}{{ end -}}
{{- if gt (len $name) 44 }}{{ $name = printf "%s-%s" (trunc 37 $name | trimSuffix "-") (sha256sum $name | trunc 6) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "unshill.selector" -}}
app.kubernetes.io/name: unshill
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "unshill.workerSelector" -}}
{{ include "unshill.selector" . }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "unshill.labels" -}}
{{ include "unshill.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes the root, a suffix for the name and, optionally, more labels. */}}
{{- define "unshill.metadata" -}}
{{- $ := first . -}}
name: {{ include "unshill.name" $ }}{{ index . 1 }}
namespace: {{ quote $.Release.Namespace }}
labels:
  {{- merge (include "unshill.labels" $ | fromYaml) (slice . 2 | first | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "unshill.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (include "unshill.name" .) }}
{{- end }}

{{- define "unshill.hashKeyName" -}}
{{ .Values.history.hashKey.name | default (print (include "unshill.name" .) "-hash-key") }}
{{- end }}
