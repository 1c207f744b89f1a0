{{/*
The variables that each kind of pod gets, as YAML maps. An empty one is left unset.
Numbers go through toJson, because a template prints ten million as 1e+07.
*/}}

{{- define "unshill.settings.shared" -}}
{{- $kafka := .Values.kafka -}}
{{- $topics := .Values.topics -}}
UNSHILL_BOOTSTRAP_SERVERS: {{ join "," $kafka.bootstrapServers | quote }}
UNSHILL_SECURITY_PROTOCOL: {{ if $kafka.sasl.mechanism }}SASL_{{ end }}{{ $kafka.tls.enabled | ternary "SSL" "PLAINTEXT" }}
UNSHILL_SASL_MECHANISM: {{ quote $kafka.sasl.mechanism }}
UNSHILL_SASL_USERNAME: {{ quote $kafka.sasl.username }}
UNSHILL_OAUTH_TOKEN_URL: {{ quote $kafka.sasl.tokenUrl }}
UNSHILL_OAUTH_SCOPE: {{ quote $kafka.sasl.scope }}
{{- if $kafka.sasl.tokenAudience }}
UNSHILL_OAUTH_TOKEN_FILE: /etc/unshill/token
{{- end }}
AWS_REGION: {{ quote .Values.awsRegion }}
AWS_DEFAULT_REGION: {{ quote .Values.awsRegion }}
UNSHILL_FLAGGED_TOPIC: {{ quote $topics.flagged }}
UNSHILL_AUDIT_TOPIC: {{ quote $topics.audit }}
UNSHILL_LABELS_TOPIC: {{ quote $topics.labels }}
{{- end }}

{{- define "unshill.settings.topics" -}}
{{- $topics := .Values.topics -}}
{{- if $topics.inputPattern }}
UNSHILL_INPUT_PATTERN: {{ quote $topics.inputPattern }}
{{- else }}
UNSHILL_INPUT_TOPICS: {{ join "," $topics.input | quote }}
{{- end }}
UNSHILL_DEAD_LETTER_TOPIC: {{ quote $topics.deadLetter }}
UNSHILL_ACTIVITY_TOPIC: {{ quote $topics.activity }}
UNSHILL_SNAPSHOT_TOPIC: {{ quote $topics.snapshots }}
UNSHILL_VERDICTS_TOPIC: {{ quote $topics.verdicts }}
UNSHILL_HISTORY: {{ quote .Values.history.enabled }}
UNSHILL_HISTORY_RETENTION_DAYS: {{ toJson .Values.history.retentionDays | quote }}
UNSHILL_AUDIT_RATE: {{ toJson .Values.auditRate | quote }}
{{- end }}

{{- define "unshill.settings.run" -}}
{{- $fields := list -}}
{{- range $field, $path := .Values.fieldMap }}{{ $fields = append $fields (print $field "=" $path) }}{{ end -}}
{{ include "unshill.settings.topics" . }}
UNSHILL_MODEL: {{ quote .Values.model.location }}
UNSHILL_GROUP_ID: {{ quote .Values.kafka.groupId }}
UNSHILL_DELIVERY: {{ .Values.kafka.delivery }}
UNSHILL_FIELD_MAP: {{ join "," $fields | quote }}
UNSHILL_SCHEMA_REGISTRY_URL: {{ quote .Values.schemaRegistry.url }}
UNSHILL_SCHEMA_REGISTRY_USERNAME: {{ quote .Values.schemaRegistry.username }}
UNSHILL_HISTORY_CAPACITY: {{ toJson .Values.history.capacity | quote }}
UNSHILL_HISTORY_LINKS: {{ join "," .Values.history.links | quote }}
UNSHILL_METRICS_PORT: {{ quote .Values.worker.metricsPort }}
UNSHILL_LOG_LEVEL: {{ .Values.worker.logLevel }}
{{- end }}

{{/* Showing no records keeps review text out of the pod's log. */}}
{{- define "unshill.settings.check" -}}
{{ include "unshill.settings.run" . }}
UNSHILL_RECORDS: "0"
{{- end }}

{{- define "unshill.settings.create-topics" -}}
{{ include "unshill.settings.topics" . }}
{{- with .Values.createTopics }}
UNSHILL_PARTITIONS: {{ quote .partitions }}
UNSHILL_REPLICATION_FACTOR: {{ .replicationFactor | default "" | quote }}
UNSHILL_RETENTION_DAYS: {{ quote .retentionDays }}
{{- end }}
{{- end }}

{{- define "unshill.settings.retrain" -}}
UNSHILL_MODEL: {{ quote .Values.model.location }}
UNSHILL_MIN_NEW_LABELS: {{ toJson .Values.retraining.minNewLabels | quote }}
{{- end }}

{{/* Secrets reach a pod as files. Takes the root and a command; gives {name, key} by the file's variable. */}}
{{- define "unshill.secretFiles" -}}
{{- $ := first . -}}
{{- $kafka := $.Values.kafka -}}
{{- $files := dict
  "UNSHILL_SSL_CA_FILE" $kafka.tls.ca
  "UNSHILL_SSL_CERT_FILE" $kafka.tls.certificate
  "UNSHILL_SSL_KEY_FILE" $kafka.tls.key
  "UNSHILL_SSL_KEY_PASSWORD_FILE" $kafka.tls.keyPassword
  "UNSHILL_SASL_PASSWORD_FILE" $kafka.sasl.password
-}}
{{- if has (last .) (list "run" "check") -}}
{{- $files = merge $files (dict
  "UNSHILL_SCHEMA_REGISTRY_PASSWORD_FILE" $.Values.schemaRegistry.password
  "UNSHILL_SCHEMA_REGISTRY_CA_FILE" $.Values.schemaRegistry.ca
  "UNSHILL_HISTORY_KEY_FILE" (dict "name" (include "unshill.hashKeyName" $) "key" $.Values.history.hashKey.key)
) -}}
{{- end -}}
{{- range $variable, $secret := $files }}{{ if not $secret.name }}{{ $_ := unset $files $variable }}{{ end }}{{ end -}}
{{- toYaml $files -}}
{{- end }}
