apiVersion: v1
kind: Service
metadata: {{- include "unshill.metadata" (list . "") | nindent 2 }}
spec:
  selector: {{- include "unshill.workerSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.worker.metricsPort }}, targetPort: metrics}
