{{- $values := pick .Values.worker "extraEnv" "nodeSelector" "resources" "tolerations" -}}
{{- $pod := include "unshill.pod" (dict "root" . "component" "check" "command" "check" "restartPolicy" "Never" "values" $values) | fromYaml -}}
apiVersion: v1
kind: Pod
metadata:
  {{- include "unshill.metadata" (list . "-check" $pod.metadata.labels) | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec: {{- toYaml $pod.spec | nindent 2 }}
