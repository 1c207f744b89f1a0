{{- /* Made even with history off, because a model that uses history turns it on. */ -}}
{{- if not .Values.history.hashKey.name -}}
{{- $key := .Values.history.hashKey.key -}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "unshill.hashKeyName" .) -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "unshill.metadata" (list . "-hash-key") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
# A new key would orphan all history, so a tool that renders one without `lookup` has to be refused.
immutable: true
data:
  {{ quote $key }}: {{ dig "data" $key "" $existing | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
