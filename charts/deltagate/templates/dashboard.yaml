{{- if .Values.grafanaDashboard.enabled }}
{{- $datasource := dict "type" "prometheus" "uid" "${datasource}" }}
{{- $panels := list }}
{{- range $i, $panel := .Files.Get "files/panels.yaml" | fromYamlArray }}
  {{- $targets := list }}
  {{- range $legend, $query := $panel.queries }}
    {{- $targets = append $targets (dict "refId" (print "Q" (len $targets)) "expr" $query "legendFormat" $legend) }}
  {{- end }}
  {{- $panels = append $panels (dict
    "id" (add1 $i) "type" "timeseries" "title" $panel.title "datasource" $datasource "targets" $targets
    "gridPos" (dict "w" 8 "h" 8 "x" (mul (mod $i 3) 8) "y" (mul (div $i 3) 8))
    "fieldConfig" (dict "defaults" (dict "unit" $panel.unit "min" 0) "overrides" list)) }}
{{- end }}
{{- $variables := list
  (dict "name" "datasource" "label" "Prometheus" "type" "datasource" "query" "prometheus")
  (dict "name" "namespace" "type" "constant" "hide" 2 "query" .Release.Namespace) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "deltagate.metadataWith" (list . "deltagate-dashboard" .Values.grafanaDashboard.labels) | nindent 2 }}
  {{- with .Values.grafanaDashboard.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* Grafana's sidecar puts the files of all namespaces into one directory. */}}
  deltagate-{{ .Release.Namespace }}.json: |
    {{- dict "uid" (print "deltagate-" (sha256sum .Release.Namespace | trunc 12)) "title" (print "deltagate / " .Release.Namespace)
      "schemaVersion" 39 "refresh" "30s" "time" (dict "from" "now-12h" "to" "now") "graphTooltip" 1
      "templating" (dict "list" $variables) "panels" $panels | toPrettyJson | nindent 4 }}
{{- end }}
