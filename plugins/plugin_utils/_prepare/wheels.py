"""Choosing the cffi wheel for a node, on the controller."""

from __future__ import annotations

import fcntl
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, Mapping

from ...module_utils._errors import AscendError, Reason

_OLD_GLIBC_TAGS = {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}


def _runs_on(platform: str, python: Mapping[str, Any]) -> bool:
    found = re.fullmatch(rf"(manylinux\d+|manylinux_(\d+)_(\d+)|linux)_{re.escape(python['machine'])}", platform)
    if not found:
        return False
    needed = (int(found[2]), int(found[3])) if found[2] else _OLD_GLIBC_TAGS.get(found[1], (0, 0))
    return needed <= tuple(python["glibc"])


def choose(folder: Path, python: Mapping[str, Any]) -> Path | None:
    """The newest final release in `folder` that the node's Python can load."""
    abi = "cp" + python["version"].replace(".", "")
    usable = []
    for path in folder.glob("cffi-*.whl"):
        found = re.fullmatch(rf"cffi-(\d+(?:\.\d+)*)-(?:\d\w*-)?{abi}-{abi}m?-([\w.]+)\.whl", path.name)
        if found and any(_runs_on(platform, python) for platform in found[2].split(".")):
            usable.append(([int(part) for part in found[1].split(".")], path))
    return max(usable)[1] if usable else None


def pip_arguments(folder: Path, python: Mapping[str, Any]) -> list[str]:
    target = ["--python-version", python["version"], "--platform", f"manylinux2014_{python['machine']}"]
    return ["download", "cffi", "--no-deps", "--only-binary", ":all:", *target, "--dest", str(folder)]


def missing(folder: Path, python: Mapping[str, Any], cause: str) -> AscendError:
    command = " ".join(map(shlex.quote, ["python3", "-m", "pip", *pip_arguments(folder, python)]))
    return AscendError(
        Reason.CFFI_MISSING,
        f"No cffi wheel for Python {python['version']} on {python['machine']}: {cause}. On a machine with internet "
        f"access, run `{command}`, and give that folder as prepare_wheel_dir",
    )


def download(folder: Path, python: Mapping[str, Any]) -> Path:
    """Once for each kind of node: the other workers of this run wait, then find the wheel or the failure."""
    folder = folder / re.sub(r"[^\w.]", "_", f"cffi-{python['version']}-{python['machine']}")
    folder.mkdir(exist_ok=True)
    with (folder / "pip.log").open("a+") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        log.seek(0)
        output = log.read()
        if not output:
            command = [sys.executable, "-m", "pip", *pip_arguments(folder, python)]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
            output = done.stderr.strip() or "it gave no wheel that fits"
            log.write(output)
    wheel = choose(folder, python)
    if wheel is None:
        raise missing(Path("wheels"), python, f"pip download failed ({output.splitlines()[-1]})")
    return wheel
