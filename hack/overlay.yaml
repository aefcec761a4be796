apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: "NAMESPACE"
resources:
- ../../config/default
images:
- name: deltagate
  newName: "REPOSITORY"
  newTag: "TAG"
patches:
# Cluster-wide objects are named for the namespace, so that deployments in several do not share them.
- target: {kind: ClusterRole|ClusterRoleBinding}
  options: {allowNameChange: true}
  patch: '[{"op": "replace", "path": "/metadata/name", "value": "deltagate-operator-NAMESPACE"}]'
