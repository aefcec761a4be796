apiVersion: apps/v1
kind: Deployment
metadata:
  name: deltagate-operator
  namespace: deltagate
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: deltagate
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: deltagate-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: deltagate
        imagePullPolicy: IfNotPresent
        args: [operator, "--health-probe-bind-address=:8081", "--metrics-bind-address=:9090", --log-format=json]
        env:
        - {name: DELTAGATE_IMAGE, value: deltagate}
        ports:
        - {name: metrics, containerPort: 9090}
        livenessProbe:
          httpGet: {path: /healthz, port: 8081}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: 8081}
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          requests: {cpu: 20m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
