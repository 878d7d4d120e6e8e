"""The library works once installed, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
USE = """
import hydrolib as hl
assert "installed" in hl.__file__ and "installed" in str(hl.datasets.DATA_FOLDER)
print(len(hl.load_catchments()), len(hl.load_maarkebeek()))
print(hl.Forecaster().fit(hl.load_lahn()["2019":]).forecast().index[0].date())
"""


def run(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_loads_its_data_and_forecasts(source, tmp_path):
    if source == "wheel":
        run("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("This copy is not a git repository")
    target = tmp_path / "installed"
    run("-m", "pip", "install", "--no-deps", "--target", target, package)
    printed = run("-c", USE, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(target)})
    assert printed.split() == ["20", "175392", "2021-01-01"]
    [metadata] = target.glob("*.dist-info/METADATA")
    assert "CC-BY-NC-SA-4.0" in metadata.read_text("utf-8")
