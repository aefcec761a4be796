# Restores the backup that "kubectl attach -i" gives it onto the claim: see docs/backup.md.
# Change the lines marked "yours" to match the DataPlane.
apiVersion: batch/v1
kind: Job
metadata:
  name: deltagate-restore
spec:
  # A second pod would wait for input that nobody sends.
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        node-role.deltafi.org/storage: "true"
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532 # yours: operator.fsGroup; on OpenShift remove it
        fsGroupChangePolicy: OnRootMismatch
      containers:
      - name: restore
        image: deltagate:dev # yours
        args: [restore, --data-dir=/data, "-"]
        stdin: true
        stdinOnce: true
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
