{{- /* What the schema cannot say clearly: values that are missing, or that contradict each other. */ -}}
{{- $v := .Values -}}
{{- $tls := $v.kafka.tls -}}
{{- $sasl := $v.kafka.sasl -}}
{{- $isUrl := contains "://" $v.model.location -}}
{{- $isOAuth := eq $sasl.mechanism "OAUTHBEARER" -}}
{{- $isIam := eq $sasl.mechanism "AWS_MSK_IAM" -}}
{{- $needsPassword := and $sasl.mechanism (not $isIam) (not $sasl.tokenAudience) -}}
{{- $isOnVolume := regexMatch "^/models(/|$)" $v.model.location -}}
{{- $isWritable := or $isUrl (and $isOnVolume (omit $v.model.volume "configMap" "image" "secret")) -}}
{{- $topics := concat ($v.topics.inputPattern | empty | ternary $v.topics.input list) (omit $v.topics "input" "inputPattern" | values | compact) -}}

{{- $faults := dict
  "set image.repository to where you pushed the worker image"
    (not $v.image.repository)
  "set kafka.bootstrapServers, such as {kafka:9092}"
    (not $v.kafka.bootstrapServers)
  "set model.location to a model store or a bundle"
    (not $v.model.location)
  "model.location is under /models, so set model.volume"
    (and $isOnVolume (not $v.model.volume))
  "model.volume is mounted at /models, but model.location is elsewhere"
    (and $v.model.volume $v.model.location (not $isOnVolume))
  "kafka.tls names a Secret, so set kafka.tls.enabled"
    (and (not $tls.enabled) (or $tls.ca.name $tls.certificate.name $tls.key.name))
  "mutual TLS needs both kafka.tls.certificate.name and kafka.tls.key.name"
    (and (or $tls.certificate.name $tls.key.name $tls.keyPassword.name) (not (and $tls.certificate.name $tls.key.name)))
  "this login needs kafka.sasl.username and kafka.sasl.password.name"
    (and $needsPassword (not (and $sasl.username $sasl.password.name)))
  "kafka.sasl.username and kafka.sasl.password would be ignored: check kafka.sasl.mechanism"
    (and (not $needsPassword) (or $sasl.username $sasl.password.name))
  "OAUTHBEARER needs either kafka.sasl.tokenUrl or kafka.sasl.tokenAudience"
    (and $isOAuth (eq (empty $sasl.tokenUrl) (empty $sasl.tokenAudience)))
  "kafka.sasl.tokenUrl and kafka.sasl.tokenAudience are only for OAUTHBEARER"
    (and (not $isOAuth) (or $sasl.tokenUrl $sasl.tokenAudience))
  "kafka.sasl.scope needs kafka.sasl.tokenUrl"
    (and $sasl.scope (not $sasl.tokenUrl))
  "AWS_MSK_IAM needs kafka.tls.enabled and awsRegion"
    (and $isIam (not (and $tls.enabled $v.awsRegion)))
  "set topics.input or topics.inputPattern"
    (not (or $v.topics.input $v.topics.inputPattern))
  "topics.inputPattern would override topics.input, so set that to []"
    (and $v.topics.inputPattern $v.topics.input (ne (join "," $v.topics.input) "reviews"))
  "two values under topics name the same topic"
    (ne (len $topics) (len (uniq $topics)))
  "schemaRegistry has credentials but no url"
    (and (not $v.schemaRegistry.url) (or $v.schemaRegistry.username $v.schemaRegistry.ca.name))
  "schemaRegistry.username and schemaRegistry.password.name go together"
    (ne (empty $v.schemaRegistry.username) (empty $v.schemaRegistry.password.name))
  "serviceAccount.create is false, so set serviceAccount.name and annotate that account yourself"
    (and (not $v.serviceAccount.create) (or (not $v.serviceAccount.name) $v.serviceAccount.annotations))
  "set retraining.image.repository to where you pushed the training image"
    (and $v.retraining.enabled (not $v.retraining.image.repository))
  "retraining writes to model.location, which must be a URL or on a writable model.volume"
    (and $v.retraining.enabled $v.model.location (not $isWritable))
  "retraining needs an auditRate above 0"
    (and $v.retraining.enabled (not $v.auditRate))
  "alerts need serviceMonitor.enabled, or alerts.matchers for a scrape of your own"
    (and $v.alerts.enabled (not (or $v.serviceMonitor.enabled $v.alerts.matchers)))
  "the NetworkPolicy would block the model store, schema registry or token endpoint: set networkPolicy.extraEgress"
    (and $v.networkPolicy.enabled (not $v.networkPolicy.extraEgress) (or $isUrl $isIam $sasl.tokenUrl $v.schemaRegistry.url))
  "autoscaling.minReplicas is above autoscaling.maxReplicas"
    (and $v.autoscaling.enabled (gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas)))
  "KEDA cannot log in with the workers' token, so set autoscaling.authenticationName"
    (and $v.autoscaling.enabled $sasl.tokenAudience (not $v.autoscaling.authenticationName))
-}}

{{- $found := list -}}
{{- range $message, $applies := $faults }}{{ if $applies }}{{ $found = append $found $message }}{{ end }}{{ end -}}
{{- with $found }}{{ fail (print "\n- " (join "\n- " .)) }}{{ end -}}
