# want: must have exactly one of http, hook
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull: {schedule: "@daily"}
