"""The dashboards, built with Grafana's SDK. `make deploy-files` writes them out."""

from typing import TypeAlias

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    BigValueGraphMode,
    BigValueTextMode,
)
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    DataSourceRef,
    VariableRefresh,
)

SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")
RUN = "{{run}} {{name}}"

Panel: TypeAlias = stat.Panel | timeseries.Panel


def run(name: str) -> str:
    """Selects a series of the chosen runs."""
    return f'landfall_run_{name}{{run=~"$run"}}'


def rate(series: str) -> str:
    """Gives a counter's growth per second."""
    return f"rate({series}[$__rate_interval])"


# The gauges of these change only at an update, and so would hide a stall.
SPEED = f"rate({run('samples_total')}[1m])"
LEARNING_SHARE = f"clamp_max(rate({run('learning_seconds_total')}[1m]), 1)"
# The range is long because one update that is large enough for replicas can take a minute.
SUM_WAIT_SHARE = (
    f"rate({run('sum_wait_seconds_total')}[5m]) / (rate({run('learning_seconds_total')}[5m]) > 0)"
)


def number(title: str, unit: str, query: str, description: str, legend: str = "") -> stat.Panel:
    """Shows a query's present value."""
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .unit(unit)
        .color_mode(BigValueColorMode.NONE)
        .graph_mode(BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .with_target(prometheus.Dataquery().expr(query).legend_format(legend).ref_id("A").instant())
        .span(6)
        .height(4)
    )


def graph(title: str, unit: str, queries: dict[str, str], description: str) -> timeseries.Panel:
    """Plots `queries`, which are keyed by their legends."""
    panel = timeseries.Panel().title(title).description(description).datasource(SOURCE).unit(unit)
    for index, (legend, query) in enumerate(queries.items()):
        target = prometheus.Dataquery().expr(query).legend_format(legend)
        panel.with_target(target.ref_id(chr(ord("A") + index)))
    if unit == "percentunit":
        panel.min(0).max(1)
    return panel.legend(common.VizLegendOptions().show_legend(True)).span(12).height(8)


def page(name: str, title: str, panels: list[Panel]) -> dashboard.Dashboard:
    """Lays panels out under the pickers and links that all dashboards share."""
    runs = (
        dashboard.QueryVariable("run")
        .label("Experiment")
        .datasource(SOURCE)
        .query("label_values(landfall_run_stage, run)")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")
    )
    others = dashboard.DashboardLink("Landfall").type(DashboardLinkType.DASHBOARDS)
    built = (
        dashboard.Dashboard(title)
        .uid(f"landfall-{name}")
        .tags(["landfall"])
        .refresh("10s")
        .time("now-30m", "now")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(others.tags(["landfall"]).keep_time(True).include_vars(True))
        .with_variable(dashboard.DatasourceVariable("source").label("Source").type("prometheus"))
        .with_variable(runs)
    )
    for index, panel in enumerate(panels):
        built.with_panel(panel.id(index + 1))
    return built


def learning() -> list[Panel]:
    """Answers whether it is learning."""
    samples, budget = run("samples_total"), run("budget_samples")
    left = f"({budget} - {samples}) / ({SPEED} > 0)"
    gate = {RUN: run("success_ratio"), "{{run}} gate": run("promote_above_ratio")}
    terms = {"{{run}} {{term}}": run("reward_per_second")}
    losses = {"{{run}} value": run("value_loss"), "{{run}} policy": run("policy_loss")}
    steps = {"{{run}} KL": run("kl_divergence"), "{{run}} rate": run("learning_rate")}
    length = {RUN: run("episode_length_seconds")}
    ranges = {"{{run}} {{term}} {{end}}": run("range")}
    measures = {"{{run}} {{term}}": run("measure")}
    return [
        number("Success", "percentunit", run("success_ratio"), "Of the last episodes.", RUN),
        number("Stage", "none", run("stage"), "Of the curriculum, from 0.", RUN),
        number("Budget used", "percentunit", f"{samples} / {budget}", "In samples.", RUN),
        number("Time left", "s", left, "At the present rate.", RUN),
        graph("Success and the gate", "percentunit", gate, "Above the gate, the stage goes up."),
        graph("Stage", "none", {RUN: run("stage")}, "Success drops at each step, and recovers."),
        graph("Ranges", "none", ranges, "What new episodes draw from. Stages and ADR move them."),
        graph("Measures", "none", measures, "The means that success is judged on, and others."),
        graph("Return", "none", {RUN: run("mean_return")}, "The mean of the last episodes."),
        graph("Reward terms", "none", terms, "Weighted, per second of an episode."),
        graph("Episode length", "s", length, "Short episodes are ones that end in a fall."),
        graph("Exploration", "none", {RUN: run("action_std")}, "The noise on the actions."),
        graph("Losses", "none", losses, "Of the last update."),
        graph("KL and learning rate", "sci", steps, "The rate falls when the KL is too high."),
    ]


def advice() -> str:
    """Gives one series for each run, whose label `advice` is the first case below that holds."""
    waiting = f"avg_over_time({run('learner_wait_ratio')}[1m])"
    # At lag 0 the learner waits for every rollout, so the longer of the two phases is the limit.
    starved = f"({waiting} > 0.5 or {waiting} > 0.1 and {run('lag_updates')} > 0)"
    spare_shards = "sum(landfall_fleet_threads) < sum(landfall_run_shards)"
    cases = {
        "Add workers: none is connected": "on () landfall_fleet_workers == 0",
        "No update in 5 minutes: see the fleet dashboard": (
            f"changes({run('updates_total')}[5m]) == 0"
        ),
        "Add workers": f"{starved} and on () {spare_shards}",
        "Add neither workers nor replicas: the shards are the limit": starved,
        "Add neither workers nor replicas: the sums are the limit": (
            f"{SUM_WAIT_SHARE} > 0.3 and {run('learners')} > 1"
        ),
        "Add neither workers nor replicas: the partitions are the limit": (
            f"{run('learner_threads')} >= {run('partitions')}"
        ),
        "Add neither workers nor replicas: some replicas are unused": (
            "on () sum(landfall_fleet_replicas) > sum(landfall_run_learners - 1)"
        ),
        "Add learner cores, or replicas for a large network and batch": run("partitions"),
    }
    # Each case starts from a present series, so the advice ends when the run does.
    return " or ignoring (advice) ".join(
        f'label_replace({run("partitions")} and {condition}, "advice", "{text}", "", "")'
        for text, condition in cases.items()
    )


def bottleneck() -> list[Panel]:
    """Answers what limits the speed, and whether more workers or replicas would help."""
    waiting = f"1 - {LEARNING_SHARE}"
    idle = f"{rate('landfall_fleet_idle_seconds_total')} / "
    idle += rate("landfall_fleet_thread_seconds_total")
    gain = f"1 / clamp_min({LEARNING_SHARE}, 0.01)"
    waits = {"{{run}} learner waits": waiting, "workers wait": idle}
    threads = {"threads": "landfall_fleet_threads", "shards": "sum(landfall_run_shards)"}
    units = {
        "units that wait": "landfall_fleet_ready_units",
        "idle threads": "landfall_fleet_idle_threads",
    }
    update = {RUN: run("update_duration_seconds")}
    partitions = {
        "{{run}} learner threads": run("learner_threads"),
        "{{run}} partitions": run("partitions"),
    }
    learners = {"{{run}} learners": run("learners"), "replicas": "landfall_fleet_replicas"}
    sums = {RUN: SUM_WAIT_SHARE}
    redone = {RUN: f"increase({run('redone_updates_total')}[1m])"}
    verdict = number(
        "What to do",
        "none",
        advice(),
        "A rule of thumb from the panels below. A run on a GPU uses no replicas.",
        RUN + ": {{advice}}",
    )
    return [
        verdict.text_mode(BigValueTextMode.NAME).span(24),
        number("Samples per second", "short", f"sum({SPEED})", "Of the chosen experiments."),
        number("More workers could give", "suffix:x", gain, "At most; 1 means no gain.", RUN),
        number("Learner waits", "percentunit", waiting, "If high, add workers.", RUN),
        number("Workers wait", "percentunit", idle, "If high, more of them will not help."),
        number("Replicas", "none", "landfall_fleet_replicas", "Connected to the learner."),
        number("Replica threads", "none", "landfall_fleet_replica_threads", "Of all replicas."),
        number("Learners", "none", run("learners"), "The learner and the replicas in use.", RUN),
        number("Waiting for sums", "percentunit", SUM_WAIT_SHARE, "If high, add no replicas.", RUN),
        graph("Samples per second", "short", {RUN: SPEED}, "Over the last minute."),
        graph("Who waits", "percentunit", waits, "If both do, raise rollout.lag or the shards."),
        graph("Threads and shards", "none", threads, "Threads beyond the shards have no work."),
        graph("Supply of units", "none", units, "Units that wait are work for more workers."),
        graph("Learner threads and partitions", "none", partitions, "Extra threads gain nothing."),
        graph("Waiting for sums", "percentunit", sums, "Update time lost to a slow link or peer."),
        graph("Learners and replicas", "none", learners, "A run's learners include the learner."),
        graph("Updates redone, per minute", "none", redone, "Each time, a replica was lost."),
        graph("Update", "s", update, "More learner cores, replicas or a GPU shorten it."),
        graph("Lag", "none", {RUN: run("lag_updates")}, "At 0, learning and collecting alternate."),
    ]


def fleet() -> list[Panel]:
    """Answers whether the fleet is healthy."""

    def faults(series: str) -> str:
        return f"increase({series}[1m])"

    age = f"time() - {run('checkpoint_timestamp_seconds')}"
    threads = "landfall_fleet_worker_threads"
    pace = {"{{worker}}": f"{rate('landfall_fleet_worker_samples_total')} / {threads}"}
    busy = {"{{worker}}": f"{rate('landfall_fleet_worker_busy_seconds_total')} / {threads}"}
    workers = {"connected": "landfall_fleet_workers", "running": "count(landfall_worker_connected)"}
    again = {"{{reason}}": faults("landfall_fleet_reissued_units_total")}
    refused = {
        "refused results": faults("landfall_fleet_refused_results_total"),
        "dropped workers": faults("landfall_fleet_dropped_workers_total"),
        "experiments set back": faults("landfall_queue_setbacks_total"),
        "experiments failed": faults("landfall_queue_failures_total"),
    }
    numerics = {
        "{{run}} diverged episodes": faults(run("diverged_episodes_total")),
        "{{run}} undone updates": faults(run("undone_updates_total")),
    }
    turned_away = {"{{role}} {{reason}}": faults("landfall_refused_calls_total")}
    disk = {"free": "landfall_queue_disk_free_bytes"}
    cut_off = "sum(1 - landfall_worker_connected)"
    replicas = {
        "connected": "landfall_fleet_replicas",
        "cut off": "sum(1 - landfall_replica_connected)",
    }
    updates = {"{{instance}}": "increase(landfall_replica_updates_total[1m])"}
    replica_threads = {"{{instance}}": "landfall_replica_threads"}
    work = {"{{instance}}": "rate(landfall_replica_busy_seconds_total[1m])"}
    return [
        number("Workers", "none", "landfall_fleet_workers", "Connected to the learner."),
        number("Threads", "none", "landfall_fleet_threads", "Of all workers."),
        number("Workers cut off", "none", cut_off, "Running, with no learner; see their logs."),
        number("Checkpoint age", "s", age, "The work that a crash would lose.", RUN),
        graph("Workers", "none", workers, "A gap between them is workers that cannot connect."),
        graph("Queue", "none", {"{{state}}": "landfall_queue_experiments"}, "Experiments."),
        graph("Samples per second and thread", "short", pace, "A low line is a slow machine."),
        graph("Busy", "percentunit", busy, "The share of a worker's thread time spent in units."),
        graph("Units run again, per minute", "none", again, "Their workers were lost or late."),
        graph("Other faults, per minute", "none", refused, "Each is explained in the log."),
        graph("Numerical faults, per minute", "none", numerics, "Both are left out of training."),
        graph("Checkpoint age", "s", {RUN: age}, "A sawtooth of --checkpoint-interval-s."),
        graph("Turned away, per minute", "none", turned_away, "For their token or their build."),
        graph("Free disk space", "bytes", disk, "In the learner's data folder."),
        graph("Replicas", "none", replicas, "Those that are cut off show only on Kubernetes."),
        graph("Updates of each replica, per minute", "none", updates, "Only on Kubernetes."),
        graph("Threads of each replica", "none", replica_threads, "Only on Kubernetes."),
        graph("Busy seconds of each replica, per second", "none", work, "Only on Kubernetes."),
    ]


def dashboards() -> dict[str, dashboard.Dashboard]:
    """Returns them by the name of their file."""
    return {
        "learning": page("learning", "Landfall: is it learning?", learning()),
        "bottleneck": page("bottleneck", "Landfall: what limits the speed?", bottleneck()),
        "fleet": page("fleet", "Landfall: is the fleet healthy?", fleet()),
    }
