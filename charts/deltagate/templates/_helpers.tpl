{{- define "deltagate.labels" -}}
app.kubernetes.io/name: deltagate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes the root context and a name. */}}
{{- define "deltagate.metadata" -}}
name: {{ index . 1 | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "deltagate.labels" (first .) | nindent 2 }}
{{- end }}

{{/* Takes the root context, a name and further labels. */}}
{{- define "deltagate.metadataWith" -}}
{{- merge (dict "labels" (deepCopy (index . 2 | default dict))) (include "deltagate.metadata" . | fromYaml) | toYaml }}
{{- end }}

{{- define "deltagate.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* Where senders reach the data plane from outside; empty if that is unknown. */}}
{{- define "deltagate.externalURL" -}}
{{- $ingress := .Values.ingress }}
{{- if .Values.dataPlane.externalURL }}
{{- .Values.dataPlane.externalURL | trimSuffix "/" }}
{{- else if $ingress.host -}}
http{{ if or $ingress.tls.enabled $ingress.tls.secretName }}s{{ end }}://{{ $ingress.host }}
{{- end }}
{{- end }}

{{- define "deltagate.servicePort" -}}
{{ if .Values.dataPlane.tls }}443{{ else }}80{{ end }}
{{- end }}

{{/* Takes a map, and leaves out its empty values, which stand for the resource's defaults. */}}
{{- define "deltagate.given" -}}
{{- $given := dict }}
{{- range $key, $value := . }}{{ if $value }}{{ $_ := set $given $key $value }}{{ end }}{{ end }}
{{- toYaml $given }}
{{- end }}

{{/*
The pod template of the operator and of the CRD job, up to and into their one container.
Takes the root context and a component, which also names the ServiceAccount.
*/}}
{{- define "deltagate.podTemplate" -}}
{{- $root := first . }}
{{- $component := index . 1 }}
{{- $pod := $root.Values.operator.pod -}}
metadata:
  labels: {{- merge (dict "app.kubernetes.io/component" $component) (include "deltagate.labels" $root | fromYaml) ($pod.labels | default dict) | toYaml | nindent 4 }}
  {{- with $pod.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: deltagate-{{ $component }}
  restartPolicy: {{ eq $component "operator" | ternary "Always" "Never" }}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  {{- with pick $pod "nodeSelector" "tolerations" "priorityClassName" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- with $root.Values.image.pullSecrets }}
  imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
  {{- end }}
  containers:
  - name: {{ $component }}
    image: {{ include "deltagate.image" $root | quote }}
    imagePullPolicy: {{ $root.Values.image.pullPolicy }}
    resources: {{- $pod.resources | default dict | toYaml | nindent 6 }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
{{- end }}

{{/* The rest of a binding. Takes the root context, a kind of role, its name and a ServiceAccount. */}}
{{- define "deltagate.binding" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ index . 2 }}
subjects:
- kind: ServiceAccount
  name: {{ index . 3 }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}
