apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull:
    schedule: "@daily"
    directory:
      volume: v
      subPath: in
      include: ["*.csv"]
      exclude: [tmp/**]
      stableFor: 1s
      deleteAfter: true
