{{/* The workers' credentials under KEDA's names. Empty if they have none. */}}
{{- define "unshill.kedaLogin" -}}
{{- $tls := .Values.kafka.tls -}}
{{- $sasl := .Values.kafka.sasl -}}
{{- $spec := dict -}}
{{- range $parameter, $secret := dict "ca" $tls.ca "cert" $tls.certificate "key" $tls.key "keyPassword" $tls.keyPassword "password" $sasl.password -}}
{{- if .name }}{{ $_ := set $spec "secretTargetRef" (append ($spec.secretTargetRef | default list) (merge (dict "parameter" $parameter) .)) }}{{ end -}}
{{- end -}}
{{- $settings := include "unshill.settings.shared" . | fromYaml -}}
{{- range $parameter, $variable := dict "username" "UNSHILL_SASL_USERNAME" "oauthTokenEndpointUri" "UNSHILL_OAUTH_TOKEN_URL" "scopes" "UNSHILL_OAUTH_SCOPE" -}}
{{- if get $settings $variable }}{{ $_ := set $spec "env" (append ($spec.env | default list) (dict "parameter" $parameter "name" $variable "containerName" "worker")) }}{{ end -}}
{{- end -}}
{{- if eq $sasl.mechanism "AWS_MSK_IAM" }}{{ $_ := set $spec "podIdentity" (dict "provider" "aws") }}{{ end -}}
{{- with $spec }}{{ toYaml . }}{{ end -}}
{{- end }}

{{- if and .Values.autoscaling.enabled (not .Values.autoscaling.authenticationName) }}
{{- with include "unshill.kedaLogin" . -}}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "unshill.metadata" (list $ "") | nindent 2 }}
spec: {{- nindent 2 . }}
{{- end }}
{{- end }}
