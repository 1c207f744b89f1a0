# Turns every optional part on.
image:
  repository: example.test/unshill
  pullSecrets: [registry]
model:
  location: /models/store
  volume:
    persistentVolumeClaim: {claimName: models}
kafka:
  bootstrapServers: ["kafka-0.kafka:9093", "kafka-1.kafka:9093"]
  tls:
    enabled: true
    ca: {name: kafka-ca}
  sasl:
    mechanism: SCRAM-SHA-512
    username: unshill
    password: {name: kafka-user}
topics:
  verdicts: reviews.verdicts
fieldMap:
  text: body
schemaRegistry:
  url: https://registry.example.test
  username: unshill
  password: {name: schema-registry}
  ca: {name: kafka-ca}
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/unshill
createTopics:
  enabled: true
retraining:
  enabled: true
  image:
    repository: example.test/unshill-training
serviceMonitor:
  enabled: true
  labels: {release: kube-prometheus-stack}
alerts:
  enabled: true
  labels: {release: kube-prometheus-stack}
  runbookUrl: https://example.test/runbook
dashboard:
  enabled: true
networkPolicy:
  enabled: true
  kafkaTo:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kafka}}
  extraEgress:
    - ports: [{port: 443}]
autoscaling:
  enabled: true
