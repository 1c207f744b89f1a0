# Three values have no default: image.repository, kafka.bootstrapServers and model.location.
# A `{name, key}` pair points at an existing Secret in the release's namespace. An empty name means none.

# Name of the Deployment, and the start of every other name. Default: from the release's name.
fullnameOverride: ""

image:
  # Where you pushed the Dockerfile's `worker` target.
  repository: ""
  # Default: the chart's appVersion. To pin a digest, write "0.1.0@sha256:...".
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets for a private registry.
  pullSecrets: []

model:
  # A model store's URL (s3://bucket/prefix), or the path of a store or a bundle. Workers watch a store.
  location: ""
  # A volume source to mount at /models, such as `persistentVolumeClaim: {claimName: models}`.
  volume: {}

kafka:
  # Each is host:port.
  bootstrapServers: []
  # Two releases on one cluster need different groups, and different output topics.
  groupId: unshill
  # Or at-least-once, for brokers without transactions.
  delivery: exactly-once
  tls:
    enabled: false
    # The authority that signed the brokers' certificates. Default: the public ones.
    ca: {name: "", key: ca.crt}
    # Our certificate and key, for mutual TLS, and the key's password if it has one.
    certificate: {name: "", key: tls.crt}
    key: {name: "", key: tls.key}
    keyPassword: {name: "", key: password}
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM. Empty for no login.
    mechanism: ""
    # The user and password, or the OAuth client's id and secret.
    username: ""
    password: {name: "", key: password}
    # OAUTHBEARER: the endpoint that grants tokens for that client, and the scope to ask for.
    tokenUrl: ""
    scope: ""
    # OAUTHBEARER, instead: log in with the pod's service account token, issued for this audience.
    tokenAudience: ""

# For MSK IAM and S3.
awsRegion: ""

topics:
  input: [reviews]
  # Read instead every topic whose whole name matches this regular expression.
  inputPattern: ""
  flagged: reviews.flagged
  deadLetter: reviews.dead-letter
  audit: reviews.audit
  labels: reviews.labels
  activity: reviews.activity
  snapshots: reviews.snapshots
  # If set, every verdict goes here too.
  verdicts: ""

# Where your events keep each field of a review, such as `text: payload.after.body`.
fieldMap: {}

# For Avro input.
schemaRegistry:
  url: ""
  username: ""
  password: {name: "", key: password}
  ca: {name: "", key: ca.crt}

history:
  # Gather reviewer and product history even for a model that does not use it, so that the next one can.
  enabled: true
  # The key that ids are hashed with. Default: the chart makes one, and keeps it through upgrades and
  # uninstalls. Name your own under Argo CD or `helm template`, which cannot look the old one up.
  hashKey: {name: "", key: key}
  retentionDays: 1825
  # The most reviews to remember. Every worker holds them all, at about 100 bytes each.
  capacity: 10000000
  # Further id fields to count like user_id, such as seller_id. Default: the model's.
  links: []

# The share of unflagged reviews that goes to moderators, so that retraining sees what the model misses.
auditRate: 0.01

worker:
  # Ignored under autoscaling. Replicas beyond the input's partitions sit idle.
  replicas: 2
  # A worker scores on one core, so add replicas rather than CPU. The memory limit covers a full history.
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 2Gi}
  # Time to finish the batch in hand and leave the group. A worker killed sooner still loses nothing.
  terminationGracePeriodSeconds: 60
  # How many workers a node drain may stop at once. 0 makes no disruption budget.
  maxUnavailable: 1
  metricsPort: 9464
  logLevel: INFO
  # Variables for workers alone, such as UNSHILL_BATCH_SIZE. docs/settings.md lists them.
  extraEnv: []
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  # Default: prefer a different node for each worker.
  affinity: {}

serviceAccount:
  create: true
  # Default: the release's full name. Required if `create` is false.
  name: ""
  # For a cloud identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

# These apply to every pod.
extraEnv: []
# Such as `- secretRef: {name: s3-credentials}`.
extraEnvFrom: []
podLabels: {}
# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# A Job that creates the missing topics. It changes no existing one.
createTopics:
  enabled: false
  partitions: 6
  # 0 means 3, or as many as there are brokers.
  replicationFactor: 0
  retentionDays: 30

# A CronJob that learns from moderators' labels. model.location must be a store that it can write to.
retraining:
  enabled: false
  image:
    # Where you pushed the Dockerfile's `training` target.
    repository: ""
    # Default: the chart's appVersion.
    tag: ""
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  # A run that takes longer is stopped, and changes nothing.
  activeDeadlineSeconds: 21600
  # With fewer new labels than this, a run has nothing to do.
  minNewLabels: 200
  # Training uses as many threads as the CPU limit, or as the request where there is no limit.
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {memory: 8Gi}
  # An existing account that may write to the store, so that workers need not. Default: the workers'.
  serviceAccountName: ""
  extraEnv: []
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  # What your Prometheus selects by, such as `release: kube-prometheus-stack`.
  labels: {}

# A PrometheusRule. docs/runbook.md explains each alert.
alerts:
  enabled: false
  # What your Prometheus selects rules by.
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Label matchers that pick this release's series. Default: those that the ServiceMonitor gives them.
  matchers: ""
  # Where you publish docs/runbook.md.
  runbookUrl: ""
  # Names of alerts to leave out.
  disabled: []
  waitSeconds: 300
  deadLetterRatio: 0.05
  scoreDrift: 0.25
  # Two missed daily runs.
  retrainingOverdueHours: 54

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Where the sidecar looks. Default: the release's namespace.
  namespace: ""
  labels: {grafana_dashboard: "1"}
  annotations: {}

# Allows only scrapes in, and only DNS, Kafka and `extraEgress` out.
networkPolicy:
  enabled: false
  # Peers that may scrape.
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # Peers that are brokers, on the ports in kafka.bootstrapServers. Empty means any address.
  kafkaTo: []
  # Rules for an object store, a schema registry, a token endpoint, a model hub or brokers' other ports.
  extraEgress: []

# Needs KEDA, which logs in to Kafka as the workers do.
autoscaling:
  enabled: false
  # At least 1: a pod that is not running cannot be told from one that is down.
  minReplicas: 2
  maxReplicas: 6
  # The backlog that calls for one worker.
  lagPerReplica: 50000
  # Your own TriggerAuthentication, instead of the chart's. It must set KEDA's `tls` and `sasl` too.
  authenticationName: ""
