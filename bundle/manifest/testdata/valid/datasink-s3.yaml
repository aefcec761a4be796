apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  s3: {url: "s3://files/out?endpoint=http://minio:9000&region=r"}
