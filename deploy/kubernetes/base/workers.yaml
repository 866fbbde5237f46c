# Headless, so that Prometheus finds every worker by DNS.
apiVersion: v1
kind: Service
metadata:
  name: worker
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: landfall-worker}
  ports:
    - {name: metrics, port: 9447, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: landfall-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: landfall-worker, app.kubernetes.io/part-of: landfall}
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
    spec:
      # A drain takes at most 20 s, and a spot node gives about 30.
      terminationGracePeriodSeconds: 25
      tolerations:
        - {key: cloud.google.com/gke-spot, operator: Exists}
        - {key: kubernetes.azure.com/scalesetpriority, value: spot}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions: [{key: cloud.google.com/gke-spot, operator: In, values: ["true"]}]
            - weight: 100
              preference:
                matchExpressions: [{key: kubernetes.azure.com/scalesetpriority, operator: In, values: [spot]}]
            - weight: 100
              preference:
                matchExpressions: [{key: eks.amazonaws.com/capacityType, operator: In, values: [SPOT]}]
            - weight: 100
              preference:
                matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: landfall-worker
          imagePullPolicy: IfNotPresent
          env:
            - {name: LANDFALL_LEARNER, value: "learner:7447"}
            - {name: LANDFALL_CREDENTIALS, value: /secrets}
          ports:
            - {name: metrics, containerPort: 9447}
          resources:
            # Its threads follow the CPU limit.
            requests: {cpu: 1500m, memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          # Neither depends on the learner: a worker waits for it.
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
---
# Workers idle when the queue is empty, when the learner is the bottleneck and when they outnumber
# the shards, so their CPU use tells whether more would help.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        # Of the request, and so 68% of the limit.
        target: {type: Utilization, averageUtilization: 90}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 120}
