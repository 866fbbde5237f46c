# Adds replicas of the learner to compose.yaml. Read "Replicas under Compose" in docs/deployment.md first.
services:
  learner:
    environment:
      LANDFALL_PRIVATE_NETWORK: "true"
    networks: [default, sums]
    # Linux would otherwise answer on the default network for its address on `sums` too.
    sysctls: {net.ipv4.conf.all.arp_ignore: 1}

  replica:
    image: landfall-learner:${LANDFALL_TAG:-latest}
    pull_policy: never
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    environment:
      LANDFALL_JOIN: learner:7447
      LANDFALL_CREDENTIALS: /secrets/worker
      LANDFALL_PRIVATE_NETWORK: "true"
      LANDFALL_THREADS: ${LANDFALL_REPLICA_THREADS:-}
    # With no other network, `learner` can only resolve to the learner's address on this one.
    networks: [sums]
    volumes:
      - worker-secrets:/secrets/worker:ro

networks:
  # The gradient sums are neither encrypted nor authenticated. Attach no other service, not even
  # Prometheus: it could reach every port of the learner and the replicas.
  sums: {internal: true}
