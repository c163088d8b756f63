{{- $operator := .Values.operator }}
{{- $webhook := printf "%s-webhook" (include "millrace.name" .) }}
{{- $ownCertificate := and .Values.webhook.enabled (not .Values.webhook.certManager.enabled) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "millrace.name" . }}-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "millrace.labels" . | nindent 4 }}
spec:
  replicas: {{ $operator.replicas }}
  selector:
    matchLabels: {{- include "millrace.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "millrace.selector" . | fromYaml) ($operator.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $operator.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "millrace.name" . }}-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: {{ include "millrace.image" (list . "operator" .Values.operator.image) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --worker-image=$(WORKER_IMAGE)
            - --python-worker-image=$(PYTHON_WORKER_IMAGE)
            - --worker-image-pull-policy={{ .Values.image.pullPolicy }}
            {{- with .Values.image.pullSecrets }}
            - --worker-image-pull-secrets={{ join "," . }}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            - --concurrent-upgrades={{ $operator.concurrentUpgrades }}
            {{- with .Values.inbound.allow }}
            - --inbound-allow={{ join "," . }}
            {{- end }}
            {{- range $key, $value := .Values.monitoring.labels }}
            - {{ printf "--prometheus-rule-label=%s=%s" $key $value | quote }}
            {{- end }}
            {{- with .Values.trust.secrets }}
            - --trust-secrets={{ join "," . }}
            {{- end }}
            {{- if not .Values.trust.systemRoots }}
            - --no-system-roots
            {{- end }}
            {{- with .Values.hadoop.configMaps }}
            - --hadoop-config-maps={{ join "," . }}
            {{- end }}
            {{- with .Values.hadoop.secrets }}
            - --hadoop-secrets={{ join "," . }}
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - --webhook-secret={{ include "millrace.webhookSecret" . }}
            {{- end }}
            {{- if $ownCertificate }}
            - --webhook-configuration={{ $webhook }}
            - --webhook-dns-name={{ $webhook }}.$(POD_NAMESPACE).svc
            {{- end }}
            {{- range $operator.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- /* A field of its own, so that Kustomize's images setting can rewrite it. */}}
            - name: WORKER_IMAGE
              value: {{ include "millrace.image" (list . "worker" .Values.worker.image) | quote }}
            - name: PYTHON_WORKER_IMAGE
              value: {{ include "millrace.image" (list . "worker-python" .Values.worker.pythonImage) | quote }}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
            {{- if .Values.webhook.enabled }}
            - name: webhook
              containerPort: 9443
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with $operator.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- if $ownCertificate }}
          volumeMounts:
            - name: webhook
              mountPath: /etc/millrace/webhook
              readOnly: true
      volumes:
        - name: webhook
          secret:
            secretName: {{ include "millrace.webhookSecret" . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $operator $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
