import json
import os
import subprocess
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

from unshill.kernel import kernel
from unshill.kernel_cache import supported_levels

SOURCES = {
    "inner.py": "from unshill.kernel import kernel\n@kernel\ndef inner(): return 1\n",
    "middle.py": "from inner import *\n@kernel\ndef middle(): return inner()\n",
    "outer.py": "from middle import kernel, middle\n@kernel\ndef outer(): return middle()\n",
}
# Root may write anywhere, so a read-only file system is played by an audit hook.
SCRIPT = """
import errno, json, os, sys

def refuse_writes(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(errno.EROFS, "Read-only file system")

if os.environ.get("READ_ONLY"):
    sys.addaudithook(refuse_writes)
from outer import outer
answer = outer()
cpu = outer.targetctx.codegen().magic_tuple()[1]
print(json.dumps({"answer": answer, "compiled": bool(outer.stats.cache_misses), "cpu": cpu}))
"""


@pytest.fixture
def start(tmp_path):
    """Call a chain of kernels in a new process."""
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)

    def start(**variables):
        env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        env |= {name: str(value) for name, value in variables.items()}
        return json.loads(subprocess.check_output([sys.executable, "-Bc", SCRIPT], cwd=tmp_path, env=env))

    return start


def test_with_nowhere_to_write_a_kernel_still_runs(start, tmp_path):
    assert start(READ_ONLY=1).items() >= {"answer": 1, "compiled": True}.items()
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_change_to_a_kernel_reaches_its_callers_in_other_files(start, tmp_path):
    start()
    (tmp_path / "inner.py").write_text(SOURCES["inner.py"].replace("1", "2"))
    assert start()["answer"] == 2


def test_two_processes_that_compile_at_once_never_load_each_others_code(tmp_path, monkeypatch):
    (tmp_path / "half.py").write_text("def half(number): return number / 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    from half import half

    with monkeypatch.context() as patch:
        late = []
        patch.setattr(IndexDataCacheFile, "_load_index", lambda _: {})  # neither sees the other's entry
        patch.setattr(IndexDataCacheFile, "_save_data", lambda *arguments: late.append(arguments))
        assert (kernel(half)(3), kernel(half)(3.5)) == (1.5, 1.75)
    for cache_file, name, code in reversed(late):
        cache_file._save_data(name, code)
    assert kernel(half)(3.5) == 1.75


def test_precompiled_kernels_load_read_only_at_the_best_level_that_the_cpu_has(start, tmp_path):
    kernels = tmp_path / "kernels"
    for level in ("x86-64-v4", "x86-64-v3", "generic"):
        (kernels / level).mkdir(parents=True)
    best = {"answer": 1, "cpu": supported_levels()[0]}
    assert start(UNSHILL_KERNELS=kernels) == best | {"compiled": True}
    assert start(UNSHILL_KERNELS=kernels, READ_ONLY=1) == best | {"compiled": False}

    older_cpu = {"NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    assert start(UNSHILL_KERNELS=kernels, READ_ONLY=1, **older_cpu)["cpu"] == "generic"
