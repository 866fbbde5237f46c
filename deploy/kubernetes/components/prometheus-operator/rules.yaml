# Generated from prometheus/alerts.yaml by `make deploy-files`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: landfall
spec:
  groups:
    - name: landfall
      rules:
        - alert: LandfallLearnerDown
          expr: absent(landfall_fleet_workers)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The learner does not answer.
            action: >-
              Read its log. If it ran out of memory, raise its limit or lower --max-running. Running
              experiments go on from their checkpoints once it is back.

        - alert: LandfallLearnerUnsteady
          expr: changes(up{job="landfall-learner"}[30m]) >= 6 and avg_over_time(up{job="landfall-learner"}[30m]) < 0.9
          labels: {severity: critical}
          annotations:
            summary: The learner keeps going down.
            action: >-
              Read the log of its last start. If it runs out of memory, raise its limit, or lower
              --max-running or --experiment-mib.

        - alert: LandfallNoWorkers
          expr: landfall_fleet_workers == 0 and ignoring (state) landfall_queue_experiments{state="running"} > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Experiments are waiting, and no worker is connected.
            action: >-
              Start workers, or find why their Pods are pending. A running worker logs why it cannot
              connect: the address, the certificate, the token or its version.

        - alert: LandfallNoProgress
          expr: changes(landfall_run_updates_total[5m]) == 0 and ignoring (run, name) landfall_fleet_workers > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Experiment {{ $labels.run }} has workers, but has made no update for 10 minutes.
            action: >-
              Look for lost units and refused results on the fleet dashboard, and for workers that
              restart. If one unit really takes minutes, lower rollout.shard_envs or rollout.steps.

        # `for` is longer than the range, so that one burst, as from scaling down, does not fire it.
        - alert: LandfallUpdatesRedone
          expr: increase(landfall_run_redone_updates_total[10m]) > 2.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Experiment {{ $labels.run }} keeps losing replicas and redoing its updates.
            action: >-
              Read the logs of the learner and the replicas. Look for replicas that run out of memory or
              are evicted, and check that all of them can reach each other and the learner on every TCP
              port. Training goes on without replicas, so you can scale them to 0 meanwhile.

        - alert: LandfallCurriculumStalled
          expr: >-
            landfall_run_stage < landfall_run_stages - 1
            and landfall_run_stage == landfall_run_stage offset 1h
            and changes(landfall_run_updates_total[30m]) > 0
            and avg_over_time(landfall_run_success_ratio[30m])
              < avg_over_time(landfall_run_success_ratio[30m] offset 30m) + 0.02
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Experiment {{ $labels.run }} has been at one stage for an hour, and its success is not rising.
            action: >-
              Fetch it and run `landfall eval RUN --stage N`, which names the causes of failure. Change the
              rewards, or put a narrower stage before this one.

        - alert: LandfallPhysicsDiverging
          expr: increase(landfall_run_diverged_episodes_total[10m]) / increase(landfall_run_episodes_total[10m]) > 0.01
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: The physics of experiment {{ $labels.run }} diverges in {{ $value | humanizePercentage }} of episodes.
            action: >-
              Lower physics.timestep_ms or the gains, or narrow the ranges of mass and gain. Those
              episodes are left out, so the policy never learns the conditions that cause them.

        - alert: LandfallCheckpointOld
          expr: time() - landfall_run_checkpoint_timestamp_seconds > 600 and changes(landfall_run_updates_total[10m]) > 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: Experiment {{ $labels.run }} is learning, but has saved nothing for over 10 minutes.
            action: >-
              Check the learner's --checkpoint-interval-s and whether its volume still takes writes. A
              crash now would lose all that time.

        - alert: LandfallExperimentsSetBack
          # An experiment that stays stuck is tried again every 2 minutes.
          expr: increase(landfall_queue_setbacks_total[10m]) > 3 or landfall_queue_waiting_for_memory > 0
          labels: {severity: critical}
          annotations:
            summary: Experiments are held back in the queue, as they are when the disk is full or read-only.
            action: >-
              `landfall list` and `landfall status ID` give the reason. Enlarge or repair the learner's
              volume, or `landfall delete` old experiments; the queue then goes on by itself. For
              experiments that wait for memory, restart the learner with more memory, a higher
              --experiment-mib or a lower --max-running.

        # The second part catches a failure that came before the first scrape of a learner.
        - alert: LandfallExperimentFailed
          expr: >-
            increase(landfall_queue_failures_total[30m]) > 0
            or (landfall_queue_failures_total > 0 unless landfall_queue_failures_total offset 30m)
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: An experiment has failed in the last 30 minutes.
            action: >-
              `landfall list` shows which, and `landfall status ID` gives the error. If the cause can be
              mended, `landfall resume ID` continues from the last checkpoint.

        - alert: LandfallDiskLow
          expr: landfall_queue_disk_free_bytes < 2 * 1024 ^ 3
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The learner's data folder has only {{ $value | humanize1024 }}B free.
            action: >-
              Enlarge the learner's volume, or `landfall fetch` old experiments and `landfall delete` them.
              The queue pauses when a checkpoint no longer fits.

        - alert: LandfallCredentialsExpiring
          expr: min by (job) (landfall_credentials_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A certificate of {{ $labels.job }} expires within 30 days, or has expired.
            action: >-
              Make new files with `landfall credentials`, give each side its own, and restart the
              learner. Workers read theirs when they reconnect. After the expiry nothing connects.
