# Replicas of the learner. Their gradient sums are neither encrypted nor authenticated, so use this
# only on a cluster whose network plugin enforces network policies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - replicas.yaml
  - network-policy.yaml
patches:
  - path: learner.yaml
