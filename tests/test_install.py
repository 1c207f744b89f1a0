"""The wheel, unpacked outside the checkout, with nothing on its path but the packages that it asks for."""

import os
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
IMPORT_THE_WORKER = """
import importlib, pkgutil, unshill
for module in pkgutil.walk_packages(unshill.__path__, "unshill."):
    if not module.name.startswith(("unshill.demo.", "unshill.__main__")):
        importlib.import_module(module.name)
import arro3.io, dateutil.parser, ijson, python_calamine
"""


def needed_by(package, extras=()):
    for requirement in map(Requirement, package.requires or ()):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield (needed := distribution(requirement.name))
            yield from needed_by(needed, requirement.extras)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := folder / "site")
    for package in needed_by(Distribution.at(next(site.glob("*.dist-info")))):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))
    return site


@pytest.fixture
def python(site, tmp_path):
    def python(*arguments):
        env = {"PATH": os.defpath, "PYTHONPATH": str(site)}
        command = [sys.executable, "-S", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, input="")

    return python


def test_the_wheel_holds_every_source_file_and_is_typed(site):
    for package in (ROOT / "worker" / "unshill", ROOT / "training" / "unshill_training"):
        files = {path for path in package.rglob("*.*") if "__pycache__" not in path.parts}
        assert package / "py.typed" in files
        assert not [path for path in files if not (site / path.relative_to(package.parent)).exists()]


def test_the_whole_worker_imports_with_no_training_library(python, site):
    assert not {"torch", "sklearn", "scipy", "onnx", "rich"} & {path.name for path in site.iterdir()}
    result = python("-c", IMPORT_THE_WORKER)
    assert result.returncode == 0, result.stderr
    assert "version" in python("-m", "unshill", "--version").stdout


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train - --out model", "train"),
        ("evaluate -", "train"),
        ("retrain --store .", "train"),
        ("demo", "demo"),
    ],
)
def test_a_command_that_needs_an_extra_names_it(python, command, extra):
    result = python("-m", "unshill", *command.split())
    assert (result.returncode, f"[{extra}]" in result.stderr) == (2, True), result.stderr
