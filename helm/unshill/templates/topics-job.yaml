{{- /*
Not a hook: one before the install would lack the ServiceAccount, and one after would deadlock with --wait.
A Job cannot be changed, so its name follows its pod.
*/ -}}
{{- if .Values.createTopics.enabled -}}
{{- $resources := dict "requests" (dict "cpu" "100m" "memory" "256Mi") "limits" (dict "cpu" "1" "memory" "512Mi") -}}
{{- $values := set (pick .Values.worker "nodeSelector" "tolerations") "resources" $resources -}}
{{- $pod := include "unshill.pod" (dict "root" . "component" "create-topics" "command" "create-topics" "restartPolicy" "Never" "values" $values) -}}
apiVersion: batch/v1
kind: Job
metadata: {{- include "unshill.metadata" (list . (print "-topics-" (sha256sum $pod | trunc 8))) | nindent 2 }}
spec:
  backoffLimit: 6
  template: {{- $pod | nindent 4 }}
{{- end }}
