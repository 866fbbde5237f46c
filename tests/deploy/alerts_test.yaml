# Each case names all the alerts that fire at a time, so it also shows that the others do not.
rule_files: [../../deploy/prometheus/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy run, and then a learner that is gone
    interval: 1m
    input_series:
      - &workers {series: landfall_fleet_workers, values: 2x90}
      - &running {series: 'landfall_queue_experiments{state="running"}', values: 1x90}
      - &updates {series: 'landfall_run_updates_total{run="1",name="a"}', values: 0+30x90}
      - &stage {series: 'landfall_run_stage{run="1",name="a"}', values: 0x90}
      - &stages {series: 'landfall_run_stages{run="1",name="a"}', values: 3x90}
      - &episodes {series: 'landfall_run_episodes_total{run="1",name="a"}', values: 0+1000x90}
      - {series: 'landfall_run_diverged_episodes_total{run="1",name="a"}', values: 0+5x90}
      - {series: 'landfall_run_success_ratio{run="1",name="a"}', values: 0+0.005x90}
      - {series: 'landfall_run_checkpoint_timestamp_seconds{run="1",name="a"}', values: 0+60x90}
      - {series: landfall_queue_setbacks_total, values: 0x87 1 1 1}
      - {series: landfall_queue_failures_total, values: 0x90}
      - {series: landfall_queue_waiting_for_memory, values: 0x90}
      - {series: landfall_queue_disk_free_bytes, values: 3000000000x90}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: []}
      - {expr: *firing, eval_time: 105m, exp_samples: [{labels: '{alertname="LandfallLearnerDown"}', value: 1}]}

  - name: no workers matters only while something runs, and is not also a lack of progress
    interval: 1m
    input_series:
      - {series: landfall_fleet_workers, values: 0x40}
      - {series: 'landfall_queue_experiments{state="running"}', values: 0x10 1x30}
      - {series: 'landfall_run_updates_total{run="1",name="a"}', values: _x11 0x30}
      - {series: 'landfall_run_checkpoint_timestamp_seconds{run="1",name="a"}', values: _x11 660x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="LandfallNoWorkers"}', value: 1}]}

  - name: no progress
    interval: 1m
    input_series:
      - *workers
      - *running
      - {series: 'landfall_run_updates_total{run="1",name="a"}', values: 0+30x10 300x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 17m, exp_samples: []}
      - {expr: *firing, eval_time: 22m, exp_samples: [{labels: '{alertname="LandfallNoProgress"}', value: 1}]}

  - name: updates that are redone again and again, but not one burst or a rare loss
    interval: 1m
    input_series:
      - *workers
      - *updates
      - {series: 'landfall_run_redone_updates_total{run="1",name="a"}', values: 0x5 8x24 8+0.5x60}
      - {series: 'landfall_run_redone_updates_total{run="2",name="b"}', values: 0x9 1x9 2x9 3x9 4x9 5x9 6x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 22m, exp_samples: []}
      - {expr: *firing, eval_time: 45m, exp_samples: []}
      - {expr: *firing, eval_time: 60m, exp_samples: [{labels: '{alertname="LandfallUpdatesRedone"}', value: 1}]}

  - name: a stalled curriculum, but not a run at its last stage
    interval: 1m
    input_series:
      - *workers
      - *updates
      - *stage
      - *stages
      - {series: 'landfall_run_success_ratio{run="1",name="a"}', values: 0.4x90}
      - {series: 'landfall_run_updates_total{run="2",name="b"}', values: 0+30x90}
      - {series: 'landfall_run_stage{run="2",name="b"}', values: 2x90}
      - {series: 'landfall_run_stages{run="2",name="b"}', values: 3x90}
      - {series: 'landfall_run_success_ratio{run="2",name="b"}', values: 0.95x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 55m, exp_samples: []}
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="LandfallCurriculumStalled"}', value: 1}]}

  - name: a stalled curriculum whose success was at first not measured
    interval: 1m
    input_series:
      - *workers
      - *updates
      - *stage
      - *stages
      - {series: 'landfall_run_success_ratio{run="1",name="a"}', values: _x20 0.4x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="LandfallCurriculumStalled"}', value: 1}]}

  - name: a failed experiment, for half an hour
    interval: 1m
    input_series:
      - *workers
      - {series: landfall_queue_failures_total, values: 0x39 1x50}
    promql_expr_test:
      - {expr: *firing, eval_time: 39m, exp_samples: []}
      - {expr: *firing, eval_time: 42m, exp_samples: [{labels: '{alertname="LandfallExperimentFailed"}', value: 1}]}
      - {expr: *firing, eval_time: 75m, exp_samples: []}

  - name: an experiment that failed before the first scrape
    interval: 1m
    input_series:
      - *workers
      - {series: landfall_queue_failures_total, values: 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: [{labels: '{alertname="LandfallExperimentFailed"}', value: 1}]}
      - {expr: *firing, eval_time: 35m, exp_samples: []}

  - name: an experiment that waits for memory
    interval: 1m
    input_series:
      - *workers
      - {series: landfall_queue_waiting_for_memory, values: 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 60m, exp_samples: [{labels: '{alertname="LandfallExperimentsSetBack"}', value: 1}]}

  - name: a disk that fills up
    interval: 1m
    input_series:
      - *workers
      - {series: landfall_queue_disk_free_bytes, values: 2200000000x19 2100000000x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 19m, exp_samples: []}
      - {expr: *firing, eval_time: 26m, exp_samples: [{labels: '{alertname="LandfallDiskLow"}', value: 1}]}

  - name: diverging physics
    interval: 1m
    input_series:
      - *workers
      - *episodes
      - {series: 'landfall_run_diverged_episodes_total{run="1",name="a"}', values: 0+50x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="LandfallPhysicsDiverging"}', value: 1}]}

  - name: an old checkpoint
    interval: 1m
    input_series:
      - *workers
      - *updates
      - {series: 'landfall_run_checkpoint_timestamp_seconds{run="1",name="a"}', values: 0x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="LandfallCheckpointOld"}', value: 1}]}

  - name: a full disk
    interval: 1m
    input_series:
      - *workers
      - {series: landfall_queue_setbacks_total, values: 0+3x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="LandfallExperimentsSetBack"}', value: 1}]}

  - name: one experiment that has reached its longest backoff
    interval: 2m
    input_series:
      - *workers
      - {series: landfall_queue_setbacks_total, values: 0+1x45}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="LandfallExperimentsSetBack"}', value: 1}]}

  # The clock starts at 0, so 30 days are left after one hour.
  - name: a certificate with less than 30 days left, once for all workers
    interval: 1m
    input_series:
      - *workers
      - {series: 'landfall_credentials_expiry_timestamp_seconds{job="landfall-worker",instance="a"}', values: 2595600x90}
      - {series: 'landfall_credentials_expiry_timestamp_seconds{job="landfall-worker",instance="b"}', values: 2595600x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 55m, exp_samples: []}
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="LandfallCredentialsExpiring"}', value: 1}]}

  - name: a learner that keeps crashing, but not one restart
    interval: 1m
    input_series:
      - *workers
      - {series: 'up{job="landfall-learner"}', values: 1x9 0x3 1x26 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 55m, exp_samples: [{labels: '{alertname="LandfallLearnerUnsteady"}', value: 1}]}
