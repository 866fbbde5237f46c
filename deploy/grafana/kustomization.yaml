apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
resources:
  - dashboards
configMapGenerator:
  - name: grafana-settings
    envs: [settings.env]
  - name: grafana-provisioning
    files: [provisioning/datasources.yaml, provisioning/dashboards.yaml]
