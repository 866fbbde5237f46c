# A learner, workers, Prometheus and Grafana on one machine. See docs/deployment.md.
name: landfall

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped

x-learner-image: &learner-image
  image: landfall-learner:${LANDFALL_TAG:-latest}
  pull_policy: never

x-after-secrets: &after-secrets
  depends_on:
    secrets: {condition: service_completed_successfully}

services:
  secrets:
    <<: [*confined, *learner-image]
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: learner
      args:
        COMMIT: ${LANDFALL_COMMIT:-unknown}
    entrypoint: [landfall-secrets]
    command: ${LANDFALL_HOSTS:-localhost}
    restart: "no"
    network_mode: none
    healthcheck: {disable: true}
    volumes:
      - learner-secrets:/secrets/learner
      - worker-secrets:/secrets/worker
      - user-secrets:/secrets/user
      - grafana-secrets:/secrets/grafana

  learner:
    <<: [*confined, *learner-image, *after-secrets]
    environment:
      LANDFALL_CREDENTIALS: /secrets/learner/current
    ports: ["127.0.0.1:${LANDFALL_PORT:-7447}:7447"]
    # It finishes the update in progress and saves it.
    stop_grace_period: 2m
    volumes:
      - data:/data
      - learner-secrets:/secrets/learner:ro
      - user-secrets:/secrets/user:ro

  worker:
    <<: [*confined, *after-secrets]
    image: landfall-worker:${LANDFALL_TAG:-latest}
    pull_policy: never
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: worker
      args:
        COMMIT: ${LANDFALL_COMMIT:-unknown}
    environment:
      LANDFALL_LEARNER: learner:7447
      LANDFALL_CREDENTIALS: /secrets/worker
      LANDFALL_THREADS: ${LANDFALL_THREADS:-}
    stop_grace_period: 30s
    volumes:
      - worker-secrets:/secrets/worker:ro

  # The command, for `docker compose run --rm landfall ...`. It works in the current folder.
  landfall:
    <<: [*confined, *learner-image]
    profiles: [command]
    entrypoint: [landfall]
    restart: "no"
    healthcheck: {disable: true}
    working_dir: /work
    environment:
      LANDFALL_LEARNER: learner:7447
      LANDFALL_CREDENTIALS: /secrets/user
    volumes:
      - ${PWD:-.}:/work
      - user-secrets:/secrets/user:ro

  prometheus:
    <<: *confined
    image: docker.io/prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${LANDFALL_PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus-data:/prometheus

  grafana:
    <<: [*confined, *after-secrets]
    image: docker.io/grafana/grafana:12.1.0
    env_file: grafana/settings.env
    ports: ["127.0.0.1:${LANDFALL_GRAFANA_PORT:-3000}:3000"]
    tmpfs: [/tmp]
    volumes:
      - ./grafana/provisioning/datasources.yaml:/etc/grafana/provisioning/datasources/landfall.yaml:ro
      - ./grafana/provisioning/dashboards.yaml:/etc/grafana/provisioning/dashboards/landfall.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana-secrets:/secrets/grafana:ro
      - grafana-data:/var/lib/grafana

volumes:
  data:
  learner-secrets:
  worker-secrets:
  user-secrets:
  grafana-secrets:
  prometheus-data:
  grafana-data:
