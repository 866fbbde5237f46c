# Landfall's Pods may only look up names and call the learner. A Pod of your own may call it with
# the label landfall/client: "true". The monitoring components open the metrics ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: landfall
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: landfall}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: landfall-learner}
      ports: [{port: 7447}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: learner
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: landfall-learner}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: landfall-worker}
        - podSelector:
            matchLabels: {landfall/client: "true"}
      ports: [{port: 7447}]
