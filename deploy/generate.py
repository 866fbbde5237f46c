"""Writes the dashboards' JSON and the Operator's copy of the alerts: `make deploy-files`."""

import textwrap
from pathlib import Path

from grafana.dashboards import dashboards
from grafana_foundation_sdk.cog.encoder import JSONEncoder

DEPLOY = Path(__file__).resolve().parent

RULE_HEADING = """\
# Generated from prometheus/alerts.yaml by `make deploy-files`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: landfall
spec:
"""


def generated_files() -> dict[Path, str]:
    """Returns what each generated file should hold."""
    encoder = JSONEncoder(sort_keys=True, indent=1)
    files = {
        DEPLOY / f"grafana/dashboards/{name}.json": encoder.encode(builder.build()) + "\n"
        for name, builder in dashboards().items()
    }
    alerts = textwrap.indent((DEPLOY / "prometheus/alerts.yaml").read_text(), "  ")
    files[DEPLOY / "kubernetes/components/prometheus-operator/rules.yaml"] = RULE_HEADING + alerts
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
