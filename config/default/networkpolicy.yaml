# Writing to a sink needs no credentials, so only this namespace may reach one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deltagate-egress-sinks
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: deltagate
      app.kubernetes.io/component: egress-sink
  policyTypes: [Ingress]
  ingress:
  - from:
    - podSelector: {}
