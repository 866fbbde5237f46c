apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
configMapGenerator:
  - name: landfall-dashboards
    files: [learning.json, bottleneck.json, fleet.json]
    options:
      # Grafana reloads them, and an old copy would show twice.
      disableNameSuffixHash: true
      # What the dashboard sidecar of Grafana's Helm chart looks for.
      labels: {grafana_dashboard: "1"}
