# Sets up the database and publishes policy.csv. It is a Job and not an init container, because a pod that
# restarts must never put an older policy back. A Job cannot be edited, so delete it before each apply.
apiVersion: batch/v1
kind: Job
metadata:
  name: ragward-publish-policy
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {app.kubernetes.io/name: ragward-publish-policy}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: init
          image: ragward
          args: [init]
          envFrom:
            - secretRef: {name: ragward-environment}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: settings, mountPath: /workspace/ragward.toml, subPath: ragward.toml, readOnly: true}
            - {name: policy, mountPath: /workspace/policy.csv, subPath: policy.csv, readOnly: true}
            - {name: key, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: workspace, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: settings, configMap: {name: ragward-settings}}
        - {name: policy, configMap: {name: ragward-policy}}
        - {name: key, secret: {secretName: ragward-key, defaultMode: 288}}  # 0440
