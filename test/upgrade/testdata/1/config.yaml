---
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata: {name: out}
spec: {}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: delivered}
spec: {routes: [{name: out, to: {name: out}}]}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: waiting}
spec: {routes: [{name: out, to: {name: later}}]}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: failing}
spec: {routes: [{name: out, to: {name: out}, when: "int(name) > 0"}]}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: expiring}
spec: {retention: {content: 1s, records: forever}}
