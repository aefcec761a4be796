apiVersion: v2
name: deltagate
description: Takes files over HTTP, keeps them durably and delivers them to an Egress Sink
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
annotations:
  licenses: Apache-2.0
