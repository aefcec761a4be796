---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deltagate-operator
  namespace: deltagate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deltagate-operator
subjects:
- kind: ServiceAccount
  name: deltagate-operator
  namespace: deltagate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: deltagate-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: deltagate-operator
subjects:
- kind: ServiceAccount
  name: deltagate-operator
  namespace: deltagate
