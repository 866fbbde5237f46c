# The panel "What to do". files_test.py writes panels.yaml, which records its query as `advice`.
rule_files: [panels.yaml]
evaluation_interval: 1m
tests:
  - name: workers are added until the shards are the limit, and the advice ends with the run
    interval: 1m
    input_series:
      - {series: landfall_fleet_workers, values: 0x9 2x40}
      - {series: landfall_fleet_threads, values: 0x9 4x9 8x30}
      - {series: 'landfall_run_partitions{run="1",name="a"}', values: 16x29 stale}
      - {series: 'landfall_run_updates_total{run="1",name="a"}', values: 0x9 30+30x19 stale}
      - {series: 'landfall_run_learner_wait_ratio{run="1",name="a"}', values: 0x9 0.3x19 stale}
      - &shards {series: 'landfall_run_shards{run="1",name="a"}', values: 8x60}
      - &lag {series: 'landfall_run_lag_updates{run="1",name="a"}', values: 1x60}
    promql_expr_test:
      - expr: &advice count by (run, advice) (advice)
        eval_time: 9m
        exp_samples:
          - {labels: '{run="1",advice="Add workers: none is connected"}', value: 1}
      - expr: *advice
        eval_time: 19m
        exp_samples:
          - {labels: '{run="1",advice="Add workers"}', value: 1}
      - expr: *advice
        eval_time: 29m
        exp_samples:
          - {labels: '{run="1",advice="Add neither workers nor replicas: the shards are the limit"}', value: 1}
      - expr: *advice
        eval_time: 30m
        exp_samples: []

  - name: replicas are added until the partitions are the limit, and then the sums slow down
    interval: 1m
    input_series:
      - &workers {series: landfall_fleet_workers, values: 2x60}
      - &threads {series: landfall_fleet_threads, values: 4x60}
      - &partitions {series: 'landfall_run_partitions{run="1",name="a"}', values: 16x60}
      - &updates {series: 'landfall_run_updates_total{run="1",name="a"}', values: 0+30x60}
      - *shards
      - *lag
      - &busy {series: 'landfall_run_learner_wait_ratio{run="1",name="a"}', values: 0.02x60}
      - {series: landfall_fleet_replicas, values: 1x9 3x19 0x9}
      - {series: 'landfall_run_learners{run="1",name="a"}', values: 2x9 4x19 1x9}
      - {series: 'landfall_run_learner_threads{run="1",name="a"}', values: 8x9 16x19 4x9}
      - {series: 'landfall_run_learning_seconds_total{run="1",name="a"}', values: 0+59x39}
      - {series: 'landfall_run_sum_wait_seconds_total{run="1",name="a"}', values: 0+6x19 144+30x9 414x9}
    promql_expr_test:
      - expr: *advice
        eval_time: 9m
        exp_samples:
          - {labels: '{run="1",advice="Add learner cores, or replicas for a large network and batch"}', value: 1}
      - expr: *advice
        eval_time: 19m
        exp_samples:
          - {labels: '{run="1",advice="Add neither workers nor replicas: the partitions are the limit"}', value: 1}
      - expr: *advice
        eval_time: 29m
        exp_samples:
          - {labels: '{run="1",advice="Add neither workers nor replicas: the sums are the limit"}', value: 1}
      # The replicas are gone, although the range still holds their sums.
      - expr: *advice
        eval_time: 30m
        exp_samples:
          - {labels: '{run="1",advice="Add learner cores, or replicas for a large network and batch"}', value: 1}

  - name: a replica that no run uses, as with a GPU
    interval: 1m
    input_series:
      - *workers
      - *partitions
      - *updates
      - *busy
      - {series: landfall_fleet_replicas, values: 1x60}
      - {series: 'landfall_run_learners{run="1",name="a"}', values: 1x60}
      - {series: 'landfall_run_learner_threads{run="1",name="a"}', values: 4x60}
    promql_expr_test:
      - expr: *advice
        eval_time: 9m
        exp_samples:
          - {labels: '{run="1",advice="Add neither workers nor replicas: some replicas are unused"}', value: 1}

  - name: at lag 0 the longer phase is the limit, and a stalled run gets its own advice
    interval: 1m
    input_series:
      - *workers
      - *threads
      - *partitions
      - *updates
      - *shards
      - {series: 'landfall_run_lag_updates{run="1",name="a"}', values: 0x60}
      - {series: 'landfall_run_learner_wait_ratio{run="1",name="a"}', values: 0.3x9 0.7x9}
      - {series: 'landfall_run_partitions{run="2",name="b"}', values: 16x60}
      - {series: 'landfall_run_updates_total{run="2",name="b"}', values: 5x60}
    promql_expr_test:
      - expr: *advice
        eval_time: 9m
        exp_samples:
          - {labels: '{run="1",advice="Add learner cores, or replicas for a large network and batch"}', value: 1}
          - {labels: '{run="2",advice="No update in 5 minutes: see the fleet dashboard"}', value: 1}
      - expr: *advice
        eval_time: 19m
        exp_samples:
          - {labels: '{run="1",advice="Add workers"}', value: 1}
          - {labels: '{run="2",advice="No update in 5 minutes: see the fleet dashboard"}', value: 1}
