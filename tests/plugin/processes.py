"""Running scripts as a user does, with every connection on the loopback interface."""

import os
import socket
import subprocess
import sys

from tests.helpers import REPOSITORY

TIMEOUT = 600


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def environment(**variables):
    return os.environ | {
        "PYTHON": sys.executable,
        "PYTHONPATH": str(REPOSITORY),
        "OMP_NUM_THREADS": "1",
        "MASTER_ADDR": "127.0.0.1",
        "PORT": free_port(),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        **variables,
    }


def run(*command, cwd, **variables):
    """Return all that a command prints, and fail with that if the command fails."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


def dumped(config, folder):
    """Write a config to a file. ``Config.dump`` would sort its modalities."""
    lines = [f"{name} = {value!r}\n" for name, value in config.to_dict().items()]
    (folder / "config.py").write_text("".join(lines))
    return folder / "config.py"
