"""The kernels are compiled once, cached on disk, and never taken from a stale cache."""

import errno
import os
import shutil
import subprocess
import sys

import numba
import pytest

from algorithms._kernels.jit import kernel
from algorithms._trees.compiling import KERNELS, compile_kernels
from tests.algorithms.trees.cases import random_case
from tests.support import ROOT

# A small kernel whose callee is in another file, as the real ones' are.
PROBE = """
from algorithms._kernels.jit import is_ready, kernel
from algorithms._kernels.randomness import derive

@kernel
def probe():
    return derive(0, 0)

def report():
    print(is_ready(probe), probe(), sum(probe.stats.cache_hits.values()))
"""


def run_python(code, folder, environment=None):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "algorithms"
    shutil.copytree(ROOT / "algorithms", copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "_trees" / "probe.py").write_text(PROBE)
    return copy / "_trees"


def run_probe(package):
    """Whether the kernel was ready, its result, and whether it came from the disk."""
    root = package.parents[1]
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment.update(HOME=str(root / "home"), XDG_CACHE_HOME=str(root / "home"))
    code = "from algorithms._trees.probe import report; report()"
    ready, result, hits = run_python(code, root, environment)
    return ready == "True", int(result), hits == "1"


@pytest.mark.slow
def test_an_edit_to_a_callee_is_noticed(package):
    ready, before, cached = run_probe(package)
    assert not ready and not cached
    assert run_probe(package) == (True, before, True)
    callee = package.parent / "_kernels" / "randomness.py"
    callee.write_text(callee.read_text().replace("index + 1", "index + 2"))
    ready, after, cached = run_probe(package)
    assert not ready and not cached and after != before


# Permissions do not stop root, so a file stands where each cache folder would be made.
@pytest.mark.slow
def test_a_read_only_package_compiles_only_once(package):
    (package / "__pycache__").touch()
    ready, result, _ = run_probe(package)
    assert not ready
    assert run_probe(package) == (True, result, True)


@pytest.mark.skipif(os.name == "nt", reason="the user's cache folder is found another way")
def test_kernels_run_where_nothing_can_be_written(package):
    (package / "__pycache__").touch()
    (package.parents[1] / "home").touch()
    assert run_probe(package) == (False, 0xE220A8397B1DCDAF - 2**64, False)  # SplitMix64's first


def cut_in_half(content):
    return content[: len(content) // 2]


def overwrite_some(content):
    return content[:400] + bytes(200) + content[600:]


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Makes the same small kernel again and again, as new processes would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def make():
        def double(number):
            return 2 * number

        return kernel(double)

    return make


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", cut_in_half),
        ("nbi", lambda content: b""),
        ("nbc", cut_in_half),
        ("nbc", overwrite_some),
    ],
)
def test_a_damaged_cache_is_compiled_again_and_repaired(new_kernel, tmp_path, suffix, damage):
    assert new_kernel()(3) == 6
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    after_damage, after_repair = new_kernel(), new_kernel()
    assert after_damage(4) == 8 and not after_damage.stats.cache_hits
    assert after_repair(5) == 10 and after_repair.stats.cache_hits


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_kernel_runs_on_a_full_disk(new_kernel, tmp_path, monkeypatch, is_damaged):
    def refuse(source, destination):
        raise OSError(errno.ENOSPC, "No space left on device")

    if is_damaged:
        new_kernel()(3)
        (index,) = tmp_path.rglob("*.nbi")
        index.write_bytes(cut_in_half(index.read_bytes()))
    monkeypatch.setattr(os, "replace", refuse)  # the last step of each of numba's writes
    for double in new_kernel(), new_kernel():
        assert double(4) == 8 and not double.stats.cache_hits


def test_a_later_process_neither_compiles_nor_imports_scikit_learn():
    compile_kernels()
    code = """
import sys
from algorithms._trees.compiling import KERNELS, compile_kernels, is_compiled
print(is_compiled())
compile_kernels()
print(all(k.stats.cache_hits and not k.stats.cache_misses for k in KERNELS))
print("sklearn" in sys.modules)
"""
    assert run_python(code, ROOT) == ["True", "True", "False"]


def test_no_kind_of_input_compiles_a_kernel_again():
    compile_kernels()
    for seed in range(10):
        case = random_case(seed, 40)
        forest = case.grow(threads=2)
        for X in case.X.copy(order="F"), case.X.astype("float32"), case.X[::-1]:
            forest.predict_training_grid(X, [1, None], [1, 2], voting="hard")
        type(forest).from_arrays(dict(forest.to_arrays())).predict(case.X[:1])
    assert [len(kernel.signatures) for kernel in KERNELS] == [1] * len(KERNELS)
    assert all(kernel.targetoptions["nogil"] for kernel in KERNELS)
