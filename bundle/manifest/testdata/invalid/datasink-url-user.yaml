# want: spec.http.url: must be like https://HOST/PATH
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: a
spec:
  http: {url: "https://me:pw@a.example"}
