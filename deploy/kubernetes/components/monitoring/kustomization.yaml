# Prometheus and Grafana, for a cluster that has no monitoring yet.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - prometheus.yaml
  - grafana.yaml
  - network-policy.yaml
  - ../../../prometheus
  - ../../../grafana
