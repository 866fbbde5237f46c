# Headless, so that Prometheus finds every replica by DNS. Prometheus also asks for this name where
# the Service does not exist, and a plain `replica` could then match a host in a search domain.
apiVersion: v1
kind: Service
metadata:
  name: landfall-replica
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: landfall-replica}
  ports:
    - {name: metrics, port: 9447, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: replica
spec:
  # The learner trains without them meanwhile, and a rolling update could cost an update per Pod.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: landfall-replica}
  template:
    metadata:
      labels: {app.kubernetes.io/name: landfall-replica, app.kubernetes.io/part-of: landfall}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: replica
          image: landfall-learner
          imagePullPolicy: IfNotPresent
          env:
            - {name: LANDFALL_JOIN, value: "learner:7447"}
            - {name: LANDFALL_CREDENTIALS, value: /secrets}
            - {name: LANDFALL_PRIVATE_NETWORK, value: "true"}
          ports:
            - {name: metrics, containerPort: 9447}
          resources:
            # The same as the learner's, because every sum waits for the slowest of them.
            requests: {cpu: "3", memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          # Neither depends on the learner: a replica waits for it.
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /secrets, readOnly: true}
      volumes:
        - name: credentials
          secret: {secretName: worker-credentials, defaultMode: 0440}
