apiVersion: batch/v1
kind: Job
metadata:
  name: submit
spec:
  backoffLimit: 10
  podFailurePolicy:
    rules:
      # Bad input would be bad again.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: landfall-submit
        app.kubernetes.io/part-of: landfall
        landfall/client: "true"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submit
          image: landfall-learner
          imagePullPolicy: IfNotPresent
          # With the Job's id as the request's, a second attempt queues nothing more.
          command: [landfall, submit, /experiment/experiment.yaml, --request-id, $(JOB_UID)]
          env:
            - {name: LANDFALL_LEARNER, value: "learner:7447"}
            - {name: LANDFALL_CREDENTIALS, value: /secrets}
            - name: JOB_UID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: experiment, mountPath: /experiment, readOnly: true}
            - {name: credentials, mountPath: /secrets, readOnly: true}
      volumes:
        - name: experiment
          configMap: {name: experiment}
        - name: credentials
          secret: {secretName: user-credentials, defaultMode: 0440}
