{{- with .Values.retraining }}{{ if .enabled -}}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "unshill.metadata" (list $ "-retrain") | nindent 2 }}
spec:
  schedule: {{ quote .schedule }}
  timeZone: {{ quote .timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        {{- include "unshill.selector" $ | nindent 8 }}
        app.kubernetes.io/component: retrain
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: {{ toJson .activeDeadlineSeconds }}
      template:
        {{- include "unshill.pod" (dict "root" $ "component" "retrain" "command" "retrain" "restartPolicy" "Never" "values" .) | nindent 8 }}
{{- end }}{{ end }}
