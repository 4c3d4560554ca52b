apiVersion: apps/v1
kind: Deployment
metadata:
  name: ragward
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: ragward}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ragward}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45  # the pause below, and [server] drain_seconds
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ragward}
      containers:
        - name: gateway
          image: ragward
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - secretRef: {name: ragward-environment}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 360  # a start may refill a lost index, or scan again for a new PII detector
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /servingz, port: http}  # not /readyz: revocations must arrive while the index is down
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}  # until the Service has stopped sending requests
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: settings, mountPath: /workspace/ragward.toml, subPath: ragward.toml, readOnly: true}
            - {name: key, mountPath: /secrets, readOnly: true}
            - {name: checkpoints, mountPath: /checkpoints}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: workspace, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: settings, configMap: {name: ragward-settings}}
        - {name: key, secret: {secretName: ragward-key, defaultMode: 288}}  # 0440
        - {name: checkpoints, persistentVolumeClaim: {claimName: ragward-checkpoints}}
---
apiVersion: v1
kind: Service
metadata:
  name: ragward
spec:
  selector: {app.kubernetes.io/name: ragward}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ragward
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ragward}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ragward-checkpoints
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
