# Copies the embedded store to PostgreSQL and S3: see docs/backup.md.
# Change the lines marked "yours" to match the DataPlane.
apiVersion: batch/v1
kind: Job
metadata:
  name: deltagate-migrate
spec:
  # Each new try goes on where the last one stopped.
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # The Service "deltagate" would set DELTAGATE_* variables, which are read as flags.
      enableServiceLinks: false
      nodeSelector:
        node-role.deltafi.org/storage: "true"
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532 # yours: operator.fsGroup; on OpenShift remove it
        fsGroupChangePolicy: OnRootMismatch
      containers:
      - name: migrate
        image: deltagate:dev # yours
        args: [migrate, --data-dir=/data]
        env:
        - name: DELTAGATE_DATABASE_URL
          valueFrom:
            secretKeyRef: {name: db-app, key: uri} # yours
        - name: DELTAGATE_OBJECT_STORE_URL
          value: s3://files/deltagate?endpoint=https://s3.example.com # yours
        - name: AWS_REGION
          value: us-east-1 # yours
        - name: AWS_EC2_METADATA_DISABLED
          value: "true"
        envFrom:
        - secretRef: {name: s3-keys} # yours
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: deltagate} # yours, with storage.existingClaim
      - name: tmp
        emptyDir: {}
