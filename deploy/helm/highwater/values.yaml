image:
  # Build the Dockerfile, and push it to a registry of yours.
  repository: highwater
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one needs database.existingSecret.
replicas: 1

database:
  # A Secret that holds a postgres:// URL. Without it, the database is SQLite on the volume.
  existingSecret: ""
  key: url

secret:
  # A Secret that holds what signs tokens. Without it, the chart makes one at install and keeps it.
  # Set it if you use Argo CD or "helm template": they cannot see the earlier one, and would replace it.
  existingSecret: ""
  key: secret

# Lies under every repository's own policy file.
basePolicy:
  # The policy itself, as a map or as text. A change restarts the pods.
  policy: null
  # Or a ConfigMap that holds it. Restart the pods after a change.
  existingConfigMap: ""
  key: base-policy.yaml

github:
  appId: ""
  # A Secret with the keys private-key and webhook-secret.
  existingSecret: ""
  # For Enterprise Server: https://HOST/api/v3
  apiUrl: ""

# Checks on the pull requests of Gitea or Forgejo.
gitea:
  url: ""
  # A Secret with the keys token and webhook-secret.
  existingSecret: ""

# Sign-in through OpenID Connect. It needs publicUrl.
oidc:
  issuer: ""
  clientId: ""
  # A Secret that holds the client's secret.
  existingSecret: ""
  key: client-secret
  # Each GROUP=ROLE or GROUP=ROLE:REPOSITORY_GLOB, such as platform=operator:ops/*
  roles: []

signing:
  # A Secret that holds an SSH or OpenPGP private key with no passphrase, which signs the commits of salvage and intake.
  existingSecret: ""
  key: signing-key
  # "NAME <EMAIL>" of the account that has the key on the git host. By default, an OpenPGP key's user.
  committer: ""

# What the service may contact to order hashes and digests. By default, nothing.
evidence:
  # Globs on the URLs of source repositories, such as https://git.example.com/acme/*
  allowSource: []
  # Globs on HOST[:PORT], such as ghcr.io
  allowRegistry: []
  # How long a registry may be ahead of a pin before the alert "behind". By default, 1h.
  behindAfter: ""

registryCredentials:
  # A Secret of the type kubernetes.io/dockerconfigjson, as for pulling images.
  existingSecret: ""

gitCredentials:
  # A Secret that holds a line https://USER:TOKEN@HOST for each git host. For sources, salvage and intake.
  existingSecret: ""
  key: git-credentials

privateCa:
  # A ConfigMap that holds PEM certificates, which the service and its git trust besides the public ones.
  existingConfigMap: ""
  key: ca.crt

# Where people reach the service, for links in messages.
publicUrl: ""

# Each flag of "highwater serve" is also a variable, such as HIGHWATER_NOTIFY_URL.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# One volume for each replica.
persistence:
  size: 10Gi
  storageClass: ""

service:
  type: ClusterIP
  port: 8470
  annotations: {}

# Made only for more than one replica.
disruptionBudget:
  maxUnavailable: 1

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  # With --private-metrics: {credentials: {name: SECRET, key: KEY}}
  authorization: {}

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
