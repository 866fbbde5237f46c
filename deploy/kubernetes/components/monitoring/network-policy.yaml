apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prometheus-scrapes
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: landfall}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: prometheus}
      ports: [{port: 9447}]
---
# Prometheus has no password, so only Grafana and `kubectl port-forward` reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prometheus
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: prometheus}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: grafana}
      ports: [{port: 9090}]
