# The learner and its replicas may reach each other on any TCP port, because the gradient sums use
# ephemeral ones. The base's policies keep every other Pod away from those ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gradient-sums
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [landfall-learner, landfall-replica]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [landfall-learner, landfall-replica]}
      ports: [{protocol: TCP}]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [landfall-learner, landfall-replica]}
      ports: [{protocol: TCP}]
