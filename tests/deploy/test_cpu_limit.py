import os
import subprocess
import sys

import pytest

from unshill.cpu_limit import cpu_limit, limit_thread_pools


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "200000 100000\n"}, 2),
        ({"cpu.max": "25000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({}, None),
    ],
)
def test_the_limit_is_read_from_either_version_of_cgroups(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_limit(tmp_path) == cores


def test_idle_threads_sleep_unless_the_user_says_otherwise(monkeypatch):
    for given, policy in (({}, "passive"), ({"OMP_WAIT_POLICY": "active"}, "active")):
        monkeypatch.setattr(os, "environ", given)
        limit_thread_pools()
        assert given["OMP_WAIT_POLICY"] == policy


def test_every_pool_that_training_uses_follows_the_limit():
    script = """
import unshill.cpu_limit
unshill.cpu_limit.cpu_limit = lambda: 1
from unshill.cli import main
main(["score", "--help"], standalone_mode=False)

import sklearn.ensemble, threadpoolctl, torch
print({torch.get_num_threads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())})
"""
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    output = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert output.splitlines()[-1] == "{1}"
