{{- with .Values.deltafi.egress_sink }}
{{- if .enabled }}
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata: {{- include "deltagate.metadata" (list $ .name) | nindent 2 }}
spec:
  dropMetadata: {{ .drop_metadata }}
  {{- with .retention }}
  retention: {{ quote . }}
  {{- end }}
  storage: {{- include "deltagate.given" .storage | nindent 4 }}
  {{- with .pod }}
  pod: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "deltagate.metadata" (list $ "deltagate-egress-sinks") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: deltagate
      app.kubernetes.io/component: egress-sink
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector: {}
  {{- with .networkPolicy.allowFrom }}
  - from: {{- toYaml . | nindent 4 }}
    ports:
    - {port: 8081, protocol: TCP}
  {{- end }}
{{- end }}
{{- end }}
