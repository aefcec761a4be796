apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata:
  name: a
spec:
  pull: {schedule: "0 6 * * MON", timeZone: Europe/Paris, directory: {volume: drop, subPath: in..out/, include: ["*.csv"]}}
