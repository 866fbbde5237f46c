# A one-node Kubernetes cluster for `make test-kubernetes`.
name: landfall-kubernetes
channels:
  - conda-forge
  - nodefaults
dependencies:
  - kubernetes-server=1.34
  - kubernetes-client=1.34
  - etcd=3.4
  - coredns=1.8
