apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: events
spec:
  pull:
    schedule: "@every 1s"
    hook:
      url: http://127.0.0.1:9000/
