apiVersion: v1
kind: Service
metadata:
  name: grafana
spec:
  selector: {app.kubernetes.io/name: grafana}
  ports:
    - {name: http, port: 3000, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: grafana}
  template:
    metadata:
      labels: {app.kubernetes.io/name: grafana}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 472
        fsGroup: 472
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: grafana
          image: docker.io/grafana/grafana:12.1.0
          envFrom:
            - configMapRef: {name: grafana-settings}
          ports:
            - {name: http, containerPort: 3000}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          readinessProbe:
            httpGet: {path: /api/health, port: http}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - name: provisioning
              mountPath: /etc/grafana/provisioning/datasources/landfall.yaml
              subPath: datasources.yaml
            - name: provisioning
              mountPath: /etc/grafana/provisioning/dashboards/landfall.yaml
              subPath: dashboards.yaml
            - {name: dashboards, mountPath: /etc/grafana/dashboards, readOnly: true}
            - {name: password, mountPath: /secrets/grafana, readOnly: true}
            - {name: scratch, mountPath: /var/lib/grafana, subPath: data}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
      volumes:
        - name: provisioning
          configMap: {name: grafana-provisioning}
        - name: dashboards
          configMap: {name: landfall-dashboards}
        - name: password
          secret: {secretName: grafana-admin, defaultMode: 0440}
        - name: scratch
          emptyDir: {}
