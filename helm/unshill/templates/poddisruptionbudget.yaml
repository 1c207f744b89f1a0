{{- with .Values.worker.maxUnavailable -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "unshill.metadata" (list $ "") | nindent 2 }}
spec:
  maxUnavailable: {{ . }}
  # A worker that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "unshill.workerSelector" $ | nindent 6 }}
{{- end }}
