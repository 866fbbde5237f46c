# Puts the learner on an NVIDIA GPU, with the image of `make images LIBTORCH=cuda TAG=cuda`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - {name: landfall-learner, newTag: cuda}
patches:
  - path: learner.yaml
