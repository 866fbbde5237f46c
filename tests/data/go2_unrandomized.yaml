# A Go2 that knows one world and no latency. The gate has to fail it.
extends: ../../configs/go2_walk_base.yaml

observations:
  critic: {draws: null}
randomizers: null
curriculum: {stages: [{}]}
