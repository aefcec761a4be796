apiVersion: v1
kind: ServiceAccount
metadata:
  name: deltagate-operator
  namespace: deltagate
