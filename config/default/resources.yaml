apiVersion: deltagate.io/v1alpha1
kind: DataPlane
metadata:
  name: default
---
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: egress-sink
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: default
spec:
  routes:
  - name: egress-sink
    to:
      name: egress-sink
