# want: apiVersion: must be deltagate.io/v1alpha1
apiVersion: deltagate.io/v1
kind: DataSource
metadata:
  name: a
