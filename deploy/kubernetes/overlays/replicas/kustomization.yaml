apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
resources: [../../base]
components: [../../components/replicas]
