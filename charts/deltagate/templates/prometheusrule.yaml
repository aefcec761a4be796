{{- if and .Values.prometheusRule.enabled .Values.dataPlane.enabled }}
{{- $alerts := .Files.Get "files/alerts.yaml" | replace "NAMESPACE" .Release.Namespace | replace "RUNBOOK" .Values.prometheusRule.runbookURL }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "deltagate.metadataWith" (list . "deltagate" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- $alerts | fromYaml | toYaml | nindent 2 }}
{{- end }}
