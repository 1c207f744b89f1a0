{{- with .Values.networkPolicy }}{{ if .enabled -}}
{{- $ports := list -}}
{{- range $.Values.kafka.bootstrapServers }}{{ $ports = append $ports (splitList ":" . | last) }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "unshill.metadata" (list $ "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "unshill.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would let everyone in. */}}
  {{- with .metricsFrom }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports: [{port: {{ $.Values.worker.metricsPort }}}]
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports:
        {{- range uniq $ports }}
        - port: {{ . }}
        {{- end }}
      {{- with .kafkaTo }}
      to: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- with .extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}{{ end }}
