{{- if .Values.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "deltagate.metadata" (list . "deltagate-operator") | nindent 2 }}
    app.kubernetes.io/component: operator
spec:
  selector:
    app.kubernetes.io/name: deltagate
    app.kubernetes.io/component: operator
  ports:
  - {name: metrics, port: 9090}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "deltagate.metadataWith" (list . "deltagate" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: deltagate
    matchExpressions:
    - {key: app.kubernetes.io/component, operator: In, values: [data-plane, operator]}
  endpoints:
  - port: metrics
    interval: {{ quote .Values.serviceMonitor.interval }}
{{- end }}
