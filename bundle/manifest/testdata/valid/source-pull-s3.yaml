apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull: {schedule: "@hourly", s3: {url: "s3://files", deleteAfter: true}}
