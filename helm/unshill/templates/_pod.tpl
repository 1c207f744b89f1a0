{{/*
The metadata and spec of every pod. Takes:
  root, component (its label and its container's name), command (of `unshill`), restartPolicy,
  values (laid out like .Values.worker or .Values.retraining), and container (further fields, optional).
*/}}
{{- define "unshill.pod" -}}
{{- $ := .root -}}
{{- $own := .values -}}
{{- $image := $own.image | default $.Values.image -}}
{{- $secretFiles := include "unshill.secretFiles" (list $ .command) | fromYaml -}}
{{- $audience := $.Values.kafka.sasl.tokenAudience -}}
{{- $hasModels := and $.Values.model.volume (ne .command "create-topics") -}}
metadata:
  labels:
    {{- merge (dict "app.kubernetes.io/component" .component) (include "unshill.labels" $ | fromYaml) $.Values.podLabels | toYaml | nindent 4 }}
  {{- with $own.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  restartPolicy: {{ .restartPolicy }}
  serviceAccountName: {{ $own.serviceAccountName | default (include "unshill.serviceAccountName" $) | quote }}
  automountServiceAccountToken: false
  # Or else a Service named unshill-metrics would set UNSHILL_METRICS_PORT to its own address.
  enableServiceLinks: false
  securityContext: {{- toYaml $.Values.podSecurityContext | nindent 4 }}
  {{- with $.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick $own "affinity" "nodeSelector" "priorityClassName" "terminationGracePeriodSeconds" "tolerations" }}
  {{- if $value }}
  {{ $field }}: {{- toYaml $value | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ print $image.repository ":" ($image.tag | default $.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      args: [{{ .command }}]
      env: {{- include "unshill.env" . | trim | nindent 8 }}
      {{- with $.Values.extraEnvFrom }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- with .container }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if or $secretFiles $audience }}
        - {name: secrets, mountPath: /etc/unshill, readOnly: true}
        {{- end }}
        {{- if $hasModels }}
        - {name: models, mountPath: /models, readOnly: {{ ne .command "retrain" }}}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if or $secretFiles $audience }}
    - name: secrets
      projected:
        defaultMode: 288  # 0440
        sources:
          {{- range $variable, $secret := $secretFiles }}
          - secret:
              name: {{ quote $secret.name }}
              items: [{key: {{ quote $secret.key }}, path: {{ lower $variable }}}]
          {{- end }}
          {{- with $audience }}
          - serviceAccountToken: {audience: {{ quote . }}, path: token}
          {{- end }}
    {{- end }}
    {{- if $hasModels }}
    - name: models
      {{- toYaml $.Values.model.volume | nindent 6 }}
    {{- end }}
{{- end }}

{{/* Takes what unshill.pod does. A user's variable replaces ours, since a name may be given only once. */}}
{{- define "unshill.env" -}}
{{- $ := .root -}}
{{- $settings := merge (include "unshill.settings.shared" $ | fromYaml) (include (print "unshill.settings." .command) $ | fromYaml) -}}
{{- range $variable, $_ := include "unshill.secretFiles" (list $ .command) | fromYaml -}}
{{- $_ := set $settings $variable (print "/etc/unshill/" (lower $variable)) -}}
{{- end -}}
{{- $cpu := dig "resources" "limits" "cpu" "" .values | empty | ternary "requests.cpu" "limits.cpu" -}}
{{- $env := dict "OMP_NUM_THREADS" (dict "valueFrom" (dict "resourceFieldRef" (dict "resource" $cpu "divisor" "1"))) -}}
{{- range $name, $value := $settings -}}
{{- /* The kubelet would expand $(NAME). */ -}}
{{- if $value }}{{ $_ := set $env $name (dict "value" (replace "$" "$$" $value)) }}{{ end -}}
{{- end -}}
{{- $extra := concat $.Values.extraEnv (.values.extraEnv | default list) -}}
{{- $last := dict -}}
{{- range $index, $variable := $extra }}{{ $_ := unset $env .name }}{{ $_ := set $last .name $index }}{{ end -}}
{{- range $name, $source := $env }}
- name: {{ $name }}
  {{- toYaml $source | nindent 2 }}
{{- end }}
{{- range $index, $variable := $extra }}
{{- if eq $index (get $last .name) }}
{{ list . | toYaml }}
{{- end }}
{{- end }}
{{- end }}
