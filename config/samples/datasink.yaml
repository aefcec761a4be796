# Gets files from any route with "to: {kind: DataSink, name: billing}".
apiVersion: deltagate.io/v1alpha1
kind: DataSink
metadata:
  name: billing
spec:
  http:
    url: https://billing.example.com/files
    format: raw
  concurrency: 16
  retry:
    giveUpAfter: 24h
