{{- if and (gt (int .Values.replicas) 1) (not .Values.database.existingSecret) }}
{{- fail "Replicas on SQLite would each have floors of their own. Set database.existingSecret for PostgreSQL, or replicas to 1." }}
{{- end }}
{{- $github := .Values.github }}
{{- if ne (empty $github.appId) (empty $github.existingSecret) }}
{{- fail "A GitHub App needs both github.appId and github.existingSecret." }}
{{- end }}
{{- /* "helm upgrade --reuse-values" from an older chart has no such values. */}}
{{- $signing := .Values.signing | default dict }}
{{- $evidence := .Values.evidence | default dict }}
{{- $registry := .Values.registryCredentials | default dict }}
{{- $git := .Values.gitCredentials | default dict }}
{{- $ca := .Values.privateCa | default dict }}
{{- $gitea := .Values.gitea | default dict }}
{{- $oidc := .Values.oidc | default dict }}
{{- $base := .Values.basePolicy | default dict }}
{{- $baseText := include "highwater.basePolicy" . }}
{{- if and $baseText $base.existingConfigMap }}
{{- fail "Give either basePolicy.policy or basePolicy.existingConfigMap, not both." }}
{{- end }}
{{- if ne (empty $gitea.url) (empty $gitea.existingSecret) }}
{{- fail "Checks on Gitea need both gitea.url and gitea.existingSecret." }}
{{- end }}
{{- $signIn := list $oidc.issuer $oidc.clientId $oidc.existingSecret $oidc.roles | compact }}
{{- if and $signIn (or (lt (len $signIn) 4) (not .Values.publicUrl)) }}
{{- fail "Sign-in needs all of oidc.issuer, oidc.clientId, oidc.existingSecret, oidc.roles and publicUrl." }}
{{- end }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if $baseText }}
{{- /* The service reads the base policy when it starts. */}}
{{- $_ := set $annotations "checksum/base-policy" (sha256sum $baseText) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "highwater.name" . }}
  labels: {{- include "highwater.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  serviceName: {{ include "highwater.name" . }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "highwater.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "highwater.labels" . | nindent 8 }}
      annotations: {{- toYaml $annotations | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # Those variables would start with HIGHWATER_, as the settings do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "highwater.selector" . | nindent 14 }}
      containers:
        - name: highwater
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          ports:
            - {name: http, containerPort: 8470}
          env:
            - {name: HIGHWATER_DATA, value: /data}
            - {name: HIGHWATER_LISTEN, value: "0.0.0.0:8470"}
            - {name: HIGHWATER_SECRET_FILE, value: /etc/highwater/secret/secret}
            {{- with .Values.publicUrl }}
            - {name: HIGHWATER_PUBLIC_URL, value: {{ quote . }}}
            {{- end }}
            {{- if .Values.database.existingSecret }}
            - name: HIGHWATER_DATABASE
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.database.existingSecret }}, key: {{ quote .Values.database.key }}}
            {{- end }}
            {{- if $github.appId }}
            {{- /* A number in a values file is a float, which would print as 1.234567e+06. */}}
            - {name: HIGHWATER_GITHUB_APP_ID, value: {{ ternary $github.appId (int64 $github.appId) (kindIs "string" $github.appId) | quote }}}
            - {name: HIGHWATER_GITHUB_PRIVATE_KEY_FILE, value: /etc/highwater/github/private-key}
            - name: HIGHWATER_GITHUB_WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: {name: {{ quote $github.existingSecret }}, key: webhook-secret}
            {{- with $github.apiUrl }}
            - {name: HIGHWATER_GITHUB_API_URL, value: {{ quote . }}}
            {{- end }}
            {{- end }}
            {{- if or $baseText $base.existingConfigMap }}
            - {name: HIGHWATER_BASE_POLICY, value: /etc/highwater/base/policy.yaml}
            {{- end }}
            {{- if $gitea.url }}
            - {name: HIGHWATER_GITEA_URL, value: {{ quote $gitea.url }}}
            - {name: HIGHWATER_GITEA_TOKEN_FILE, value: /etc/highwater/gitea/token}
            - name: HIGHWATER_GITEA_WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: {name: {{ quote $gitea.existingSecret }}, key: webhook-secret}
            {{- end }}
            {{- if $signIn }}
            - {name: HIGHWATER_OIDC_ISSUER, value: {{ quote $oidc.issuer }}}
            - {name: HIGHWATER_OIDC_CLIENT_ID, value: {{ ternary (int64 $oidc.clientId) $oidc.clientId (kindIs "float64" $oidc.clientId) | quote }}}
            - {name: HIGHWATER_OIDC_CLIENT_SECRET_FILE, value: /etc/highwater/oidc/client-secret}
            - {name: HIGHWATER_OIDC_ROLE, value: {{ join "\n" $oidc.roles | quote }}}
            {{- end }}
            {{- if $signing.existingSecret }}
            - {name: HIGHWATER_SIGNING_KEY, value: /etc/highwater/signing/key}
            {{- end }}
            {{- with $signing.committer }}
            - {name: HIGHWATER_COMMITTER, value: {{ quote . }}}
            {{- end }}
            {{- with $evidence.allowSource }}
            - {name: HIGHWATER_ALLOW_SOURCE, value: {{ join "," . | quote }}}
            {{- end }}
            {{- with $evidence.allowRegistry }}
            - {name: HIGHWATER_ALLOW_REGISTRY, value: {{ join "," . | quote }}}
            {{- end }}
            {{- with $evidence.behindAfter }}
            - {name: HIGHWATER_BEHIND_AFTER, value: {{ quote . }}}
            {{- end }}
            {{- if $registry.existingSecret }}
            - {name: DOCKER_CONFIG, value: /etc/highwater/docker}
            {{- end }}
            {{- if $git.existingSecret }}
            - {name: GIT_CONFIG_COUNT, value: "1"}
            - {name: GIT_CONFIG_KEY_0, value: credential.helper}
            # Only "get": git would also try to rewrite the file, which is read-only.
            - name: GIT_CONFIG_VALUE_0
              value: '!f() { test "$1" != get || git credential-store --file=/etc/highwater/git/credentials get; }; f'
            {{- end }}
            {{- if $ca.existingConfigMap }}
            - {name: NODE_EXTRA_CA_CERTS, value: /etc/highwater/ca/ca.crt}
            # The image's git reads /etc/ssl/certs as well.
            - {name: GIT_SSL_CAINFO, value: /etc/highwater/ca/ca.crt}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz: a restart does not bring a database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
          lifecycle:
            # Requests still come until every node has heard that the pod is going.
            preStop:
              exec: {command: [sleep, "5"]}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: secret, mountPath: /etc/highwater/secret, readOnly: true}
            {{- if $github.appId }}
            - {name: github, mountPath: /etc/highwater/github, readOnly: true}
            {{- end }}
            {{- if $signing.existingSecret }}
            - {name: signing, mountPath: /etc/highwater/signing, readOnly: true}
            {{- end }}
            {{- if $registry.existingSecret }}
            - {name: registry-credentials, mountPath: /etc/highwater/docker, readOnly: true}
            {{- end }}
            {{- if $git.existingSecret }}
            - {name: git-credentials, mountPath: /etc/highwater/git, readOnly: true}
            {{- end }}
            {{- if $ca.existingConfigMap }}
            - {name: private-ca, mountPath: /etc/highwater/ca, readOnly: true}
            {{- end }}
            {{- if or $baseText $base.existingConfigMap }}
            - {name: base-policy, mountPath: /etc/highwater/base, readOnly: true}
            {{- end }}
            {{- if $gitea.url }}
            - {name: gitea, mountPath: /etc/highwater/gitea, readOnly: true}
            {{- end }}
            {{- if $signIn }}
            - {name: oidc, mountPath: /etc/highwater/oidc, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret:
            secretName: {{ .Values.secret.existingSecret | default (include "highwater.name" .) | quote }}
            items: [{key: {{ quote .Values.secret.key }}, path: secret}]
        {{- if $github.appId }}
        - name: github
          secret:
            secretName: {{ quote $github.existingSecret }}
            items: [{key: private-key, path: private-key}]
        {{- end }}
        {{- if $signing.existingSecret }}
        - name: signing
          secret:
            secretName: {{ quote $signing.existingSecret }}
            items: [{key: {{ $signing.key | default "signing-key" | quote }}, path: key}]
        {{- end }}
        {{- if $registry.existingSecret }}
        - name: registry-credentials
          secret:
            secretName: {{ quote $registry.existingSecret }}
            items: [{key: .dockerconfigjson, path: config.json}]
        {{- end }}
        {{- if $git.existingSecret }}
        - name: git-credentials
          secret:
            secretName: {{ quote $git.existingSecret }}
            items: [{key: {{ $git.key | default "git-credentials" | quote }}, path: credentials}]
        {{- end }}
        {{- if $ca.existingConfigMap }}
        - name: private-ca
          configMap:
            name: {{ quote $ca.existingConfigMap }}
            items: [{key: {{ $ca.key | default "ca.crt" | quote }}, path: ca.crt}]
        {{- end }}
        {{- if $baseText }}
        - name: base-policy
          configMap:
            name: {{ include "highwater.name" . }}-base
            items: [{key: base-policy.yaml, path: policy.yaml}]
        {{- else if $base.existingConfigMap }}
        - name: base-policy
          configMap:
            name: {{ quote $base.existingConfigMap }}
            items: [{key: {{ $base.key | default "base-policy.yaml" | quote }}, path: policy.yaml}]
        {{- end }}
        {{- if $gitea.url }}
        - name: gitea
          secret:
            secretName: {{ quote $gitea.existingSecret }}
            items: [{key: token, path: token}]
        {{- end }}
        {{- if $signIn }}
        - name: oidc
          secret:
            secretName: {{ quote $oidc.existingSecret }}
            items: [{key: {{ $oidc.key | default "client-secret" | quote }}, path: client-secret}]
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
