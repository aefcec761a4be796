# want: must have exactly one of http and s3
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  {http: {url: "http://a"}, s3: {url: "s3://files"}}
