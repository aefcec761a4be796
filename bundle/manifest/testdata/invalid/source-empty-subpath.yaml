# want: spec.pull.directory.subPath
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull:
    schedule: "@daily"
    directory:
      volume: v
      subPath: ""
