apiVersion: 1
providers:
  - name: Landfall
    folder: Landfall
    type: file
    options:
      path: /etc/grafana/dashboards
