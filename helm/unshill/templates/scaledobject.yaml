{{- with .Values.autoscaling }}{{ if .enabled -}}
{{- $kafka := $.Values.kafka -}}
{{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer" "AWS_MSK_IAM" "oauthbearer" -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "unshill.metadata" (list $ "") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "unshill.name" $ }}
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change rebalances the group, and lag falls to nothing as soon as there are enough workers.
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.bootstrapServers | quote }}
        consumerGroup: {{ quote $kafka.groupId }}
        {{- /* With no topic, KEDA sums over all that the group has committed to. */}}
        {{- if and (not $.Values.topics.inputPattern) (eq (len $.Values.topics.input) 1) }}
        topic: {{ first $.Values.topics.input | quote }}
        {{- end }}
        lagThreshold: {{ toJson .lagPerReplica | quote }}
        offsetResetPolicy: earliest
        # Kafka 4 has dropped the protocol versions that KEDA speaks by default.
        version: 2.1.0
        {{- if not .authenticationName }}
        tls: {{ $kafka.tls.enabled | ternary "enable" "disable" }}
        {{- with get $mechanisms $kafka.sasl.mechanism }}
        sasl: {{ . }}
        {{- end }}
        {{- end }}
        {{- if eq $kafka.sasl.mechanism "AWS_MSK_IAM" }}
        saslTokenProvider: aws_msk_iam
        awsRegion: {{ quote $.Values.awsRegion }}
        {{- end }}
      {{- with .authenticationName | default (and (include "unshill.kedaLogin" $) (include "unshill.name" $)) }}
      authenticationRef:
        name: {{ quote . }}
      {{- end }}
{{- end }}{{ end }}
