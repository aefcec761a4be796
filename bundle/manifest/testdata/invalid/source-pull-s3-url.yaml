# want: spec.pull.s3.url: must be like
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull: {schedule: "@daily", s3: {url: "s3://id:key@files"}}
