# want: spec.pull.hook.url: must be like
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull: {schedule: "@daily", hook: {url: "ftp://a"}}
