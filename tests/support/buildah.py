"""Build and run images as root, with no container engine and no registry."""

import shutil
import ssl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"


class Buildah:
    """It keeps everything in `folder`. vfs copies whole file systems, so that takes about 30 GB."""

    def __init__(self, folder):
        self._folder = folder
        storage = ["--storage-driver=vfs", f"--root={folder / 'storage'}", f"--runroot={folder / 'run'}"]
        self._command = ["buildah", *storage]

    def __call__(self, *arguments):
        return subprocess.check_output([*self._command, *arguments], text=True).strip()

    def has(self, image):
        return f"localhost/{image}" in self("images", "--format={{.Name}}").split()

    def make_base(self, name):
        """Debian's minimal system, with the Python that runs us and the authorities that it trusts."""
        container = self("from", "scratch")
        root = Path(self("mount", container))
        debootstrap = ["debootstrap", "--variant=minbase", "--include=ca-certificates", "stable", root]
        subprocess.run(debootstrap, check=True)
        shutil.rmtree(root / "var/cache/apt/archives")
        leave_out = shutil.ignore_patterns("__pycache__", "site-packages")
        shutil.copytree(sys.base_prefix, root / "opt/python", symlinks=True, ignore=leave_out)
        shutil.copy(ssl.get_default_verify_paths().cafile, root / _AUTHORITIES[1:])
        variables = [
            "PATH=/opt/python/bin:/usr/bin",
            f"SSL_CERT_FILE={_AUTHORITIES}",
            f"PIP_CERT={_AUTHORITIES}",
        ]
        self("config", *(f"--env={variable}" for variable in variables), container)
        self("commit", "--rm", container, name)

    def build(self, target, base, *options, context=ROOT):
        arguments = [f"BASE_IMAGE=localhost/{base}", "TORCH_BACKEND="]
        command = ["build", "--isolation=chroot", "--pull-never", f"--target={target}", f"--tag={target}"]
        command += [f"--build-arg={argument}" for argument in arguments]
        subprocess.run([*self._command, *command, *options, context], check=True)

    def run_command(self, container, arguments, variables=None, volumes=()):
        """It runs as the image's user, and shares our network."""
        options = [f"--env={name}={value}" for name, value in (variables or {}).items()]
        options += [f"--volume={volume}" for volume in volumes]
        return [*self._command, "run", "--isolation=chroot", *options, container, "--", *arguments]
