{{- with .Values.serviceMonitor }}{{ if .enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "unshill.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "unshill.selector" $ | nindent 6 }}
  endpoints:
    - {port: metrics, path: /metrics, interval: {{ .interval }}}
{{- end }}{{ end }}
