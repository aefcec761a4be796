apiVersion: apps/v1
kind: Deployment
metadata: {{- include "deltagate.metadata" (list . "deltagate-operator") | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: deltagate
      app.kubernetes.io/component: operator
  template:
    {{- include "deltagate.podTemplate" (list . "operator") | nindent 4 }}
        args:
        - operator
        - {{ print "--image=" (include "deltagate.image" .) | quote }}
        - --image-pull-policy={{ .Values.image.pullPolicy }}
        {{- range .Values.image.pullSecrets }}
        - {{ print "--image-pull-secrets=" . | quote }}
        {{- end }}
        - --fs-group={{ .Capabilities.APIVersions.Has "security.openshift.io/v1" | ternary -1 (int64 .Values.operator.fsGroup) }}
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:9090
        - --log-format=json
        - --log-level={{ .Values.operator.logLevel }}
        ports:
        - {name: metrics, containerPort: 9090}
        livenessProbe:
          httpGet: {path: /healthz, port: 8081}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: 8081}
          periodSeconds: 2
          timeoutSeconds: 5
