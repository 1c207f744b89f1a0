"""The chart, and helm to render it."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from tests.support.programs import TOOLS, program

CHART = Path(__file__).parents[2] / "helm" / "unshill"
ALL_VALUES = yaml.safe_load((CHART / "ci" / "all-values.yaml").read_text())
LEAST_VALUES = {
    "image": {"repository": "example.test/unshill"},
    "kafka": {"bootstrapServers": ["kafka:9092"]},
    "model": {"location": "s3://models/unshill"},
}


class HelmError(Exception):
    pass


def merged(values, changes):
    """`values` with `changes`, whose keys may be dotted paths."""
    values = json.loads(json.dumps(values))
    for path, value in changes.items():
        *parents, name = path.split(".")
        inner = values
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[name] = value
    return values


def helm(*arguments, values=None, kubeconfig=os.devnull):
    """Its environment is bare, so that it can never reach the developer's own cluster."""
    command = [program("helm"), *arguments, *(["--values", "-"] if values is not None else [])]
    env = {"HOME": TOOLS / "helm-home", "KUBECONFIG": kubeconfig}
    done = subprocess.run(command, input=json.dumps(values), env=env, capture_output=True, text=True)
    if done.returncode:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


def render(values, release="shop", namespace="reviews"):
    """The chart's objects by kind. It makes at most one of each."""
    text = helm("template", release, CHART, "--namespace", namespace, values=values)
    objects = [each for each in yaml.safe_load_all(text) if each]
    by_kind = {each["kind"]: each for each in objects}
    assert len(by_kind) == len(objects)
    return by_kind


def pod_templates(objects):
    """By the `unshill` command that each runs."""
    templates = []
    for each in objects.values():
        match each:
            case {"spec": {"jobTemplate": {"spec": {"template": template}}} | {"template": template}}:
                templates.append(template)
            case {"kind": "Pod"}:
                templates.append(each)
    return {template["spec"]["containers"][0]["args"][0]: template for template in templates}
