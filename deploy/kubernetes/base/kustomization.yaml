# create-secrets.sh makes the namespace. As a resource here, it would take every run with it when
# the service is deleted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
resources:
  - learner.yaml
  - workers.yaml
  - network-policy.yaml
