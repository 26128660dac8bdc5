"""The same Run gives the same bytes, and writing them disturbs nothing."""

import shutil
import subprocess
import sys
import warnings

import matplotlib
import pytest

from runner._report.writing import write_report
from runner._store.folder import read_run
from tests.support import ROOT, program


def report_files(folder):
    paths = [*folder.glob("report.*"), *folder.glob("charts/*")]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def moved_without_report(folder, place):
    ignored = shutil.ignore_patterns("report.*", "charts")
    return shutil.copytree(folder, place / folder.name, ignore=ignored)


@pytest.mark.parametrize("kind", ["descent", "problems", "failed", "hostile"])
def test_a_moved_run_gives_the_same_bytes_and_no_warning(folder_of, tmp_path, kind):
    moved = moved_without_report(folder_of(kind), tmp_path)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        write_report(read_run(moved))
    assert report_files(moved) == report_files(folder_of(kind))


@pytest.mark.slow
def test_the_command_gives_the_same_bytes_in_another_environment(folder_of, tmp_path):
    moved = moved_without_report(folder_of("forest"), tmp_path)
    (tmp_path / "matplotlibrc").write_text("font.size: 30\ntext.usetex: True\nlines.color: red\n")
    changes = {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    assert program("report", moved.name, cwd=tmp_path, env=changes).status == 0
    assert report_files(moved) == report_files(folder_of("forest"))


def test_a_notebooks_settings_are_neither_used_nor_changed(folder_of, tmp_path):
    moved = moved_without_report(folder_of("regression"), tmp_path)
    with matplotlib.rc_context({"axes.facecolor": "black", "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy(), list(warnings.filters)
        write_report(read_run(moved))
        assert dict.__eq__(matplotlib.rcParams, before[0])
        assert warnings.filters == before[1]
    assert report_files(moved) == report_files(folder_of("regression"))


@pytest.mark.slow
def test_it_needs_neither_pyplot_nor_scikit_learn(folder_of, tmp_path):
    script = (
        "import sys, pathlib; from runner._report import writing\n"
        "writing.write_report(writing.read_run(pathlib.Path(sys.argv[1])))\n"
        "print([m for m in ('matplotlib.pyplot', 'sklearn') if m in sys.modules])"
    )
    command = [sys.executable, "-c", script, moved_without_report(folder_of("descent"), tmp_path)]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "[]"
