"""Each scenario in alert_scenarios.yaml becomes a promtool test of the rules as the chart renders them."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.helm import ALL_VALUES, CHART, merged, render
from tests.support.programs import program

SCENARIOS = yaml.safe_load(Path(__file__).with_name("alert_scenarios.yaml").read_text())
HEALTHY = SCENARIOS.pop("healthy")
OURS = 'namespace="reviews",job="shop-unshill"'


def rules_in(objects):
    (group,) = objects["PrometheusRule"]["spec"]["groups"]
    return {rule["alert"]: rule for rule in group["rules"]}


def with_target_labels(series):
    name, _, own = series.removesuffix("}").partition("{")
    defaults = [label for label in (*OURS.split(","), 'instance="a"') if label.split("=")[0] not in own]
    return f"{name}{{{','.join([*defaults, own])}}}"


def promtool_test(scenario):
    """At each time named, exactly the alerts named fire."""
    step = scenario.get("step", 60)
    # The healthy worker's series are written for one sample a minute, and are stretched to the step.
    healthy = {
        name: f"{start}+{rise * step // 60}x{scenario['steps']}" for name, (start, rise) in HEALTHY.items()
    }
    series = {name: values for name, values in (healthy | scenario["series"]).items() if values}
    assert not any(re.search(r"(^| )0x", values) for values in series.values())
    checks = [
        {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": time,
            "exp_samples": [{"labels": f'{{alertname="Unshill{name}"}}', "value": 1} for name in names],
        }
        for time, names in scenario["firing"].items()
    ]
    if scenario.get("never_fires"):
        whole = f"{scenario['steps'] * step}s"
        checks.append(
            {"expr": f'count_over_time(ALERTS{{alertstate="firing"}}[{whole}])', "eval_time": whole}
        )
    inputs = [{"series": with_target_labels(name), "values": values} for name, values in series.items()]
    return {
        "rule_files": ["rules.yaml"],
        "evaluation_interval": f"{step}s",
        "tests": [{"interval": f"{step}s", "input_series": inputs, "promql_expr_test": checks}],
    }


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name, everything, tmp_path):
    scenario = {"firing": {}} | SCENARIOS[name]
    objects = render(merged(ALL_VALUES, scenario["values"])) if "values" in scenario else everything
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(objects["PrometheusRule"]["spec"]))
    (tmp_path / "test.yaml").write_text(yaml.safe_dump(promtool_test(scenario)))
    command = [program("promtool"), "test", "rules", "test.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_fires_in_some_scenario_and_has_a_runbook_entry(everything):
    rules = rules_in(everything)
    fired = [names for scenario in SCENARIOS.values() for names in scenario.get("firing", {}).values()]
    assert {f"Unshill{name}" for names in fired for name in names} == rules.keys()
    runbook = (CHART.parents[1] / "docs" / "runbook.md").read_text()
    assert re.findall(r"^## (Unshill\w+)$", runbook, re.MULTILINE) == list(rules)
    for name, rule in rules.items():
        assert rule["annotations"]["runbook_url"].endswith(f"#{name.lower()}")


def test_alerts_can_be_left_out_and_relabelled(everything):
    first, *others = rules_in(everything)
    changes = {
        "alerts.disabled": others,
        "alerts.matchers": 'app="x"',
        "alerts.alertLabels": {"team": "trust"},
    }
    rules = rules_in(render(merged(ALL_VALUES, changes)))
    assert list(rules) == [first]
    assert rules[first]["labels"].items() >= {"team": "trust", "severity": "critical"}.items()
    assert '{app="x"}' in rules[first]["expr"]


def test_without_retraining_it_cannot_be_overdue():
    assert "UnshillRetrainingOverdue" not in rules_in(
        render(merged(ALL_VALUES, {"retraining.enabled": False}))
    )
