apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: source-full
spec:
  aliases: [Orders_EU, Commandes été]
  paused: true
  metadata: {team: a, app.example/tier: "1"}
  maxFileSize: 1.5Gi
  routes:
  - {name: one, to: {name: s}}
  - {name: two, to: {kind: EgressSink, name: s}, flow: eu/été..v2}
