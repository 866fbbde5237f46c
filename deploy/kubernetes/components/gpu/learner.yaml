apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: learner
spec:
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: learner
          env:
            # Where GKE mounts the driver.
            - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
          resources:
            requests: {memory: 12Gi}
            limits: {memory: 12Gi, nvidia.com/gpu: 1}
