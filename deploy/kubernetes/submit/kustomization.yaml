# Submits experiment.yaml. Delete the Job before applying this for the next one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall
resources:
  - job.yaml
configMapGenerator:
  - name: experiment
    # List the files that it names too. A ConfigMap has no folders and holds 1 MiB.
    files: [experiment.yaml]
