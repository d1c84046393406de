import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._prepare import wheels as _wheels
from support.fleet import PROGRAMS, REPOSITORY


@pytest.fixture(scope="session")
def cffi_wheel():
    """cffi_wheel("3.7", "aarch64") gives the published wheel, which is downloaded once for the checkout."""
    folder = REPOSITORY / ".cache/wheels"
    folder.mkdir(exist_ok=True)

    def find(version, machine):
        python = {"version": version, "machine": machine, "glibc": [2, 28]}
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _wheels.choose(folder, python):
                subprocess.run([sys.executable, "-m", "pip", *_wheels.pip_arguments(folder, python)], check=True)
        return _wheels.choose(folder, python)

    return find


@pytest.fixture
def bare_python(tmp_path):
    """bare_python("python3.7") gives that Python with neither pip nor cffi; by default, the one that runs the tests."""

    def make(program=sys.executable):
        folder = tmp_path / f"bare-{Path(program).name}"
        subprocess.run([program, "-m", "venv", "--without-pip", str(folder)], check=True)
        python = str(folder / "bin/python")
        for module in ("pip", "_cffi_backend"):
            assert subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode
        return python

    return make


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    """Built from the checkout as it is, with its caches and build output."""
    folder = tmp_path_factory.mktemp("tarball")
    command = [PROGRAMS / "ansible-galaxy", "collection", "build", "--output-path", folder, REPOSITORY]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    yield next(folder.iterdir())
    shutil.rmtree(folder)
