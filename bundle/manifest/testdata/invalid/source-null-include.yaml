# want: include has no value
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull:
    schedule: "@daily"
    directory:
      volume: v
      include:
      # - "*.csv"
