{{- /*
Helm never upgrades crds/, and skips it where an earlier release left the CRDs behind.
This job does both, under an account that exists only while it runs.
*/}}
{{- define "deltagate.hook" -}}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  helm.sh/hook-weight: {{ quote . }}
{{- end }}
{{- if .Values.crds.upgrade }}
{{- $name := print "deltagate-crds-" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "deltagate.metadata" (list . "deltagate-crds") | nindent 2 }}
  {{- include "deltagate.hook" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "deltagate.labels" . | nindent 4 }}
  {{- include "deltagate.hook" 0 | nindent 2 }}
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, create, patch]
  resourceNames:
  {{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
  - {{ ($.Files.Get $path | fromYaml).metadata.name }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "deltagate.labels" . | nindent 4 }}
  {{- include "deltagate.hook" 1 | nindent 2 }}
{{ include "deltagate.binding" (list . "ClusterRole" $name "deltagate-crds") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "deltagate.metadata" (list . "deltagate-crds") | nindent 2 }}
  {{- include "deltagate.hook" 2 | nindent 2 }}
spec:
  backoffLimit: 2
  template:
    {{- include "deltagate.podTemplate" (list . "crds") | nindent 4 }}
        args: [operator, install-crds]
{{- end }}
