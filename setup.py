"""Copies into the wheel what MIM looks for under ``.mim``. The rest is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

MIM_FILES = ("model-index.yml", "tools/train.py", "tools/test.py")


class BuildWithMimFiles(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "mmseg_istd")
        # An earlier build may hold configs or weights that have since been renamed.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if not self.editable_mode:
            mim = package / ".mim"
            shutil.copytree(
                "configs", mim / "configs", ignore=shutil.ignore_patterns("__pycache__")
            )
            (mim / "tools").mkdir()
            for name in MIM_FILES:
                shutil.copy(name, mim / name)


setup(cmdclass={"build_py": BuildWithMimFiles})
