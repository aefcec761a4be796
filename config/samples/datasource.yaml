apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: orders
spec:
  aliases: [Orders_EU]
  metadata:
    team: billing
  maxFileSize: 10Gi
  routes:
  - name: archive
    to:
      name: egress-sink
