apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: landfall
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [landfall-learner, landfall-replica, landfall-worker]}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # The Pod's name, unlike its address, outlasts a restart of the learner.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: operator-scrapes
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: landfall}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 9447}]
