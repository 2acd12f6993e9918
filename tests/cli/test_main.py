import os
import subprocess
import sys

import pytest

from mmseg_istd import stack
from mmseg_istd.cli import main
from tests.helpers import PAPER_CONFIG, REPOSITORY


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (["-m", "mmseg_istd"], "demo train test detect score"),
        ([REPOSITORY / "tools/train.py"], "--work-dir --resume --amp --cfg-options --launcher"),
        ([REPOSITORY / "tools/test.py"], "--show-dir --out --tta --launcher"),
    ],
)
def test_help_answers_without_importing_torch(command, flags):
    done = python("-X", "importtime", *command, "--help")
    assert done.returncode == 0
    assert all(flag in done.stdout for flag in flags.split())
    assert "mmseg_istd" in done.stderr and "torch" not in done.stderr


def test_missing_data_is_one_line_without_a_traceback(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MMSEG_ISTD_DATA", str(tmp_path))
    assert main(["train", str(PAPER_CONFIG), "--work-dir", str(tmp_path / "run")]) == 1
    assert capsys.readouterr().err.startswith(f"error: no data set at {tmp_path / 'SIRST'}")


def test_without_libgl_the_error_names_the_package_to_install(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    done = python("-m", "mmseg_istd", "demo", PYTHONPATH=str(tmp_path))
    assert done.returncode == 1
    assert "opencv-python-headless" in done.stderr and "Traceback" not in done.stderr


def test_without_mmseg_the_error_gives_the_command(monkeypatch, capsys):
    monkeypatch.setattr(stack, "find_spec", lambda name: None)
    assert main(["demo"]) == 1
    assert "pip install onedl-mmsegmentation" in capsys.readouterr().err


def test_an_old_torch_is_named(monkeypatch, capsys):
    monkeypatch.setattr("torch.__version__", "2.1.2+cu121")
    assert main(["demo"]) == 1
    assert "needs torch 2.6 or later, and this is 2.1.2" in capsys.readouterr().err
