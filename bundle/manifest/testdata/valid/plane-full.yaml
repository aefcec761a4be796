apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
spec:
  storage: {size: 1.5Ti, storageClassName: fast}
  auth: none
  trustedProxies: [10.244.0.0/16, "fd00::/8"]
  externalURL: https://gate.example.com/files
  tls:
    secretName: gate-tls
    clientCASecretRef: {name: clients, key: ca.crt}
  pod:
    resources:
      requests: {cpu: 500m, memory: 256Mi}
      limits: {cpu: 2}
    tolerations: [{key: storage, operator: Exists}]
