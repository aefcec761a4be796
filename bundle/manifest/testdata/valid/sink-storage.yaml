apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata:
  name: a
spec:
  storage: {existingClaim: nfs}
  pod:
    nodeSelector: {zone: a}
