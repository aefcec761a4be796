# want: is only for the format deltafi
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  http: {url: "http://a", dataSource: b}
