{{- define "unshill.workerContainer" -}}
ports:
  - {name: metrics, containerPort: {{ .Values.worker.metricsPort }}}
# /healthz answers while the model loads, while history is restored and while Kafka is down.
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 120
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 3
{{- end }}

{{- define "unshill.spread" -}}
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {{- include "unshill.workerSelector" . | nindent 12 }}
{{- end }}

{{- $worker := set (deepCopy .Values.worker) "affinity" (.Values.worker.affinity | default (include "unshill.spread" . | fromYaml)) -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "unshill.metadata" (list . "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  # An old worker stops only once its replacement has stayed ready, so a bad upgrade stops nothing.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "unshill.workerSelector" . | nindent 6 }}
  template:
    {{- include "unshill.pod" (dict "root" . "component" "worker" "command" "run" "restartPolicy" "Always" "values" $worker "container" (include "unshill.workerContainer" . | fromYaml)) | nindent 4 }}
