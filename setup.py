"""Copies configs/ into the wheel, where MIM looks for them. The rest is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            shipped = Path(self.build_lib, "mmseg_istd", ".mim", "configs")
            shutil.copytree("configs", shipped, dirs_exist_ok=True)


setup(cmdclass={"build_py": BuildWithConfigs})
