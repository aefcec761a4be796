# want: spec.http.timeout: "30" must be a duration
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  http: {url: "http://a", timeout: "30"}
