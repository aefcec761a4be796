apiVersion: v1
kind: ServiceAccount
metadata: {{- include "deltagate.metadata" (list . "deltagate-operator") | nindent 2 }}
{{- /* files/role.yaml is generated: a Role, and a ClusterRole to see the nodes. */}}
{{- range .Files.Get "files/role.yaml" | splitList "---\n" | compact }}
{{- $role := fromYaml . }}
{{- $name := "deltagate-operator" }}
{{- $metadata := include "deltagate.metadata" (list $ $name) | fromYaml }}
{{- if eq $role.kind "ClusterRole" }}
{{- $name = print $name "-" $.Release.Namespace }}
{{- $metadata = dict "name" $name "labels" $metadata.labels }}
{{- end }}
---
{{ set $role "metadata" $metadata | toYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
{{ include "deltagate.binding" (list $ $role.kind $name "deltagate-operator") }}
{{- end }}
