# want: spec.s3.url: must be like s3://BUCKET
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  s3: {url: "https://s3.example/files"}
