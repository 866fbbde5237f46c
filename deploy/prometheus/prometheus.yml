# The same names resolve under compose and, within the namespace, on Kubernetes.
global:
  scrape_interval: 5s
  scrape_timeout: 4s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: landfall-learner
    static_configs:
      - targets: ["learner:9447"]
  - job_name: landfall-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9447, refresh_interval: 5s}
  # Only on Kubernetes. Under compose, Prometheus is kept off the replicas' network.
  - job_name: landfall-replica
    dns_sd_configs:
      - {names: [landfall-replica], type: A, port: 9447, refresh_interval: 30s}
