"""Other programs that tests run. Each is fetched once into `.tools/`; as a module, this fetches them all."""

import fcntl
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"
CONDA_FORGE = {
    "etcd": "etcd=3.4.16",
    "helm": "kubernetes-helm=4.2.0",
    "kube-apiserver": "kubernetes-server=1.34.3",
    "weed": "seaweedfs=4.18",
}
# conda-forge's Prometheus has no promtool. Debian's is unpacked, not installed, so no service starts.
DEBIAN = {"prometheus": "prometheus", "promtool": "prometheus"}


def program(name):
    """The path of one of the programs above. The test is skipped if it cannot be fetched."""
    if name in DEBIAN:
        return Path(shutil.which(name) or _fetched(DEBIAN[name], _unpack) / "usr" / "bin" / name)
    return _fetched(CONDA_FORGE[name], _create) / "bin" / name


@contextmanager
def serving(command, log_path, stop=signal.SIGKILL, **options):
    """Run a server. Yield a function that is true while it lives, and otherwise fails with its log."""
    with log_path.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, **options) as process:

        def is_alive():
            assert process.poll() is None, f"{command[0]} stopped:\n{log_path.read_text()[-3000:]}"
            return True

        try:
            yield is_alive
        finally:
            process.send_signal(stop)


def _fetched(package, fetch):
    folder = TOOLS / package.replace("=", "-")
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another run may be fetching the same package.
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            try:
                fetch(package, folder)
            except FileNotFoundError as error:
                pytest.skip(f"{package} is fetched with {error.filename}, which is not on the PATH")
            except subprocess.CalledProcessError as error:
                pytest.skip(f"could not fetch {package}: {error.stderr[-500:]}")
            (folder / "complete").touch()
    return folder


def _run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True)


def _create(package, folder):
    _run("micromamba", "create", "--yes", "--override-channels", "-c", "conda-forge", "-p", folder, package)


def _unpack(package, folder):
    folder.mkdir()
    _run("apt-get", "download", package, cwd=folder)
    (archive,) = folder.glob("*.deb")
    _run("dpkg-deb", "--extract", archive, folder)
    archive.unlink()


if __name__ == "__main__":
    for name in CONDA_FORGE | DEBIAN:
        print(program(name))
