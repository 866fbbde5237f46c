apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
resources:
  - namespace.yaml
  - learner.yaml
  - workers.yaml
  - network-policy.yaml
