apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: learner
spec:
  template:
    spec:
      containers:
        - name: learner
          env:
            - {name: LANDFALL_PRIVATE_NETWORK, value: "true"}
