{{- $image := .Values.image }}
{{- $credentials := .Values.credentials }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capa-controller-manager
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capstan.labels" . | nindent 4 }}
    control-plane: capa-controller-manager
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "capstan.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "capstan.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        iam.amazonaws.com/role: {{ quote $credentials.roleArn }}
        {{- with $credentials.file }}
        checksum/credentials: {{ sha256sum . | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: capa-controller-manager
      containers:
        - name: manager
          {{- if $image.digest }}
          image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - manager
            - --leader-elect
            - --v={{ .Values.logLevel }}
            {{- range $gate, $on := .Values.featureGates }}
            - {{ printf "--feature-gates=%s=%t" $gate $on | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: AWS_SHARED_CREDENTIALS_FILE
              value: /home/.aws/credentials
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: webhook-server, containerPort: 9443 }
            - { name: healthz, containerPort: 9440 }
            - { name: metrics, containerPort: 8443 }
          readinessProbe:
            httpGet: { path: /readyz, port: healthz }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: healthz }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true }
            - { name: credentials, mountPath: /home/.aws, readOnly: true }
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: cert
          secret: { secretName: capa-webhook-service-cert }
        - name: credentials
          secret:
            secretName: {{ $credentials.existingSecret | default "capa-manager-bootstrap-credentials" | quote }}
            {{- if not (or $credentials.file $credentials.existingSecret) }}
            optional: true
            {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 30
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
