"""Build both images and run them. It needs root and takes long, so pytest runs this file only by name.

Images are kept in UNSHILL_IMAGE_FOLDER, if that is set, and are then built only if they are missing.
"""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.buildah import Buildah
from tests.support.kafka_broker import free_port, wait_for
from tests.support.kafka_worker import fetch
from tests.support.programs import serving
from tests.support.review_site import site_reviews

SAMPLE = "/opt/unshill/sample"
SHOW_COMPILING, COMPILING = {"NUMBA_DUMP_BYTECODE": 1, "PYTHONUNBUFFERED": 1}, "RETURN_VALUE"


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    buildah = Buildah(Path(os.environ.get("UNSHILL_IMAGE_FOLDER") or tmp_path_factory.mktemp("images")))
    if not buildah.has("base"):
        buildah.make_base("base")
    if not buildah.has("training"):
        buildah.build("training", "base")
    if not buildah.has("worker"):
        buildah.build("worker", "base", "--build-context=training=container-image://localhost/training")
    return buildah


@pytest.fixture(scope="module")
def containers(buildah):
    made = {image: buildah("from", "--pull-never", f"localhost/{image}") for image in ("worker", "training")}
    yield made
    buildah("rm", *made.values())


@pytest.fixture
def shared(tmp_path):
    """It is /shared in a container."""
    folder = tmp_path / "shared"
    folder.mkdir()
    folder.chmod(0o777)
    return folder


@pytest.fixture
def command(buildah, containers, shared, tmp_path):
    """The worker gets no temporary folder at all, and training gets one, as in the chart."""
    (tmp_path / "empty").mkdir()

    def command(image, *arguments, **variables):
        temporary = f"{shared}:/tmp" if image == "training" else f"{tmp_path}/empty:/tmp:ro"
        volumes = [
            f"{shared}:/shared",
            temporary,
            *(f"{tmp_path}/empty:{path}:ro" for path in ("/var/tmp", "/run/lock")),
        ]
        return buildah.run_command(containers[image], arguments, variables, volumes)

    return command


@pytest.fixture
def run(command):
    return lambda *arguments, **variables: subprocess.check_output(
        command(*arguments, **variables), text=True
    )


def test_the_worker_is_not_root_can_write_nothing_and_has_no_torch_or_compiler(run):
    assert run("worker", "id", "-u") == "10001\n"
    assert run("worker", "sh", "-c", "find / -xdev -type d -writable 2>/dev/null; true") == "/shared\n"
    assert run("worker", "sh", "-c", "command -v cc gcc clang uv; true") == ""
    packages = run("worker", "sh", "-c", "ls /opt/unshill/venv/lib/*/site-packages").split()
    assert "numba" in packages
    assert not {"torch", "sklearn", "scipy", "onnx"} & set(packages)


@pytest.mark.parametrize("lacking", ["", "X86_V4", "X86_V3 X86_V4"])
def test_no_level_of_cpu_compiles_anything(run, lacking):
    score = ["unshill", "score", f"{SAMPLE}/reviews.jsonl", "--model", f"{SAMPLE}/model"]
    output = run("worker", *score, NPY_DISABLE_CPU_FEATURES=lacking, **SHOW_COMPILING)
    assert COMPILING not in output
    assert '"flag"' in output


def test_without_the_precompiled_kernels_it_compiles_and_works(run):
    script = "from unshill.text.tokeniser import tokenise; tokenise(['A few words.'])"
    assert COMPILING in run("worker", "python", "-c", script, UNSHILL_KERNELS="", **SHOW_COMPILING)


def test_the_training_image_trains_a_model_that_the_worker_serves(run, command, topics, shared, tmp_path):
    rows = [row.model_dump_json(exclude_none=True) for row in site_reviews(3000)]
    (shared / "site.jsonl").write_text("\n".join(rows))
    (shared / "key").write_text("a made-up key for this test")
    port = free_port()
    settings = topics.env | {
        "UNSHILL_MODEL": "/shared/store",
        "UNSHILL_HISTORY": "true",
        "UNSHILL_HISTORY_KEY_FILE": "/shared/key",
        "UNSHILL_METRICS_HOST": "127.0.0.1",
        "UNSHILL_METRICS_PORT": port,
    }
    run("training", "unshill", "train", "/shared/site.jsonl", "--out", "/shared/model")
    run("training", "unshill", "promote", "/shared/model", **settings)
    run("worker", "unshill", "create-topics", **settings)

    worker = command("worker", "unshill", "run", **settings | SHOW_COMPILING)
    with serving(worker, tmp_path / "log", stop=signal.SIGTERM) as is_alive:  # killed, buildah would leave it
        wait_for(lambda: is_alive() and fetch(f"http://127.0.0.1:{port}/readyz")[0] == 200, "readiness")
        run("worker", "unshill", "send", "/shared/site.jsonl", **settings)
        topics.wait_until_consumed()
        run("training", "unshill", "retrain", **settings)
    assert COMPILING not in (tmp_path / "log").read_text()
    flags = [json.loads(flag.value) for flag in topics.read(topics.flagged)]
    assert flags
    assert all("history" in flag["signals"] for flag in flags)
