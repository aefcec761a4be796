{{- /* Left to themselves, these controllers refuse bodies over 1 MiB, spool uploads to disk and wait a minute for a reply. */}}
{{- define "deltagate.uploadAnnotations" -}}
nginx.ingress.kubernetes.io/proxy-body-size: "0"
nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
{{- if .Values.dataPlane.tls }}
nginx.ingress.kubernetes.io/backend-protocol: HTTPS
{{- end }}
nginx.org/client-max-body-size: "0"
nginx.org/proxy-read-timeout: 3600s
nginx.org/proxy-send-timeout: 3600s
{{- end }}
{{- $ingress := .Values.ingress }}
{{- if and $ingress.httpRoute.enabled (not (and $ingress.host $ingress.httpRoute.parentRefs)) }}
{{- fail "ingress.httpRoute.enabled needs ingress.host and ingress.httpRoute.parentRefs" }}
{{- end }}
{{- if and .Values.dataPlane.enabled $ingress.host }}
{{- if $ingress.httpRoute.enabled }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "deltagate.metadata" (list . "deltagate") | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml $ingress.httpRoute.parentRefs | nindent 2 }}
  hostnames: [{{ quote $ingress.host }}]
  rules:
  - backendRefs:
    - name: deltagate
      port: {{ include "deltagate.servicePort" . }}
    # No limit: Envoy's default is 15 s, and the data plane ends stalled uploads itself.
    timeouts:
      request: 0s
{{- else }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "deltagate.metadata" (list . "deltagate") | nindent 2 }}
  annotations: {{- merge (deepCopy $ingress.annotations) (include "deltagate.uploadAnnotations" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if or $ingress.tls.enabled $ingress.tls.secretName }}
  tls:
  - hosts: [{{ quote $ingress.host }}]
    {{- with $ingress.tls.secretName }}
    secretName: {{ quote . }}
    {{- end }}
  {{- end }}
  rules:
  - host: {{ quote $ingress.host }}
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: deltagate
            port:
              number: {{ include "deltagate.servicePort" . }}
{{- end }}
{{- end }}
