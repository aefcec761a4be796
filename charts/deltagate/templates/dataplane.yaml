{{- if .Values.dataPlane.enabled }}
{{- $spec := omit .Values.dataPlane "enabled" }}
{{- $_ := set $spec "storage" (include "deltagate.given" $spec.storage | fromYaml) }}
{{- $_ := set $spec "externalURL" (include "deltagate.externalURL" .) }}
apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata: {{- include "deltagate.metadata" (list . "default") | nindent 2 }}
spec:
  replicas: {{ int $spec.replicas }}
  {{- if eq (toString $spec.ingress) "false" }}
  ingress: false
  {{- end }}
  {{- include "deltagate.given" (omit $spec "replicas" "ingress") | nindent 2 }}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {{- include "deltagate.metadata" (list . "default") | nindent 2 }}
{{- with .Values.deltafi.egress_sink }}
{{- if .enabled }}
spec:
  routes:
  - name: egress-sink
    to:
      kind: EgressSink
      name: {{ quote .name }}
{{- else }}
spec:
  routes: []
{{- end }}
{{- end }}
{{- end }}
