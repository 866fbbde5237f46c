# For a cluster that runs the Prometheus Operator in the namespace `monitoring`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitor.yaml
  - rules.yaml
  - ../../../grafana/dashboards
