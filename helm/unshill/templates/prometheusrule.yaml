{{- with .Values.alerts }}{{ if .enabled -}}
{{- $name := include "unshill.name" $ -}}
{{- $matchers := .matchers | default (printf "namespace=%q,job=%q" $.Release.Namespace $name) -}}
{{- $rules := (tpl ($.Files.Get "files/alerts.yaml") $ | fromYaml).rules | required "files/alerts.yaml is not valid YAML" -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "unshill.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  groups:
    - name: {{ $name }}
      rules:
        {{- range $rule := $rules }}
        {{- if not (has .alert $.Values.alerts.disabled) }}
        {{- $_ := set . "expr" (replace "$ours" $matchers .expr) }}
        {{- $_ := mergeOverwrite .labels (dict "namespace" $.Release.Namespace "job" $name) $.Values.alerts.alertLabels }}
        {{- with $.Values.alerts.runbookUrl }}
        {{- $_ := set $rule.annotations "runbook_url" (print . "#" (lower $rule.alert)) }}
        {{- end }}
        {{- list . | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
{{- end }}{{ end }}
