apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
configMapGenerator:
  - name: prometheus
    files: [prometheus.yml, alerts.yaml]
