apiVersion: v1
kind: Service
metadata:
  name: learner
spec:
  selector: {app.kubernetes.io/name: landfall-learner}
  ports:
    - {name: grpc, port: 7447, targetPort: grpc}
    - {name: metrics, port: 9447, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: learner
spec:
  # The queue has one owner.
  replicas: 1
  serviceName: learner
  selector:
    matchLabels: {app.kubernetes.io/name: landfall-learner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: landfall-learner, app.kubernetes.io/part-of: landfall}
    spec:
      # It finishes the update in progress and saves it.
      terminationGracePeriodSeconds: 120
      # These spot nodes have no taint that would keep it off them.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: cloud.google.com/gke-spot, operator: NotIn, values: ["true"]}
                  - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
                  - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: learner
          image: landfall-learner
          imagePullPolicy: IfNotPresent
          env:
            - {name: LANDFALL_CREDENTIALS, value: /secrets}
          ports:
            - {name: grpc, containerPort: 7447}
            - {name: metrics, containerPort: 9447}
          resources:
            # Its threads follow the CPU limit, and the size of experiments the memory limit.
            requests: {cpu: "3", memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          # The kubelet's gRPC probe does not speak TLS.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: credentials, mountPath: /secrets, readOnly: true}
      volumes:
        - name: credentials
          secret: {secretName: learner-credentials, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
