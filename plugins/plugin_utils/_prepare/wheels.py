"""Choosing the cffi wheel for a node, on the controller."""

from __future__ import annotations

import contextlib
import fcntl
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._errors import AscendError, Reason

# ansible-core itself depends on it; only the import test of ansible-test runs without.
with contextlib.suppress(ImportError):
    from packaging.tags import Tag, cpython_tags
    from packaging.utils import InvalidWheelFilename, parse_wheel_filename
    from packaging.version import InvalidVersion

_OLD_GLIBC_TAGS = {5: "manylinux1", 12: "manylinux2010", 17: "manylinux2014"}


def _loadable(python: Mapping[str, Any]) -> set[Tag]:
    """`packaging` lists the platforms of the machine that it runs on, so those of a node are spelled out here."""
    version = tuple(map(int, python["version"].split(".")))
    abi = f"cp{version[0]}{version[1]}{'m' if version < (3, 8) else ''}"
    minors = range(python["glibc"][1] + 1)
    systems = ["linux", *(f"manylinux_2_{minor}" for minor in minors)]
    systems += [name for minor, name in _OLD_GLIBC_TAGS.items() if minor in minors]
    return set(cpython_tags(version, [abi], [f"{system}_{python['machine']}" for system in systems]))


def choose(folder: Path, python: Mapping[str, Any]) -> Path | None:
    """The newest final release in `folder` that the node's Python can load."""
    loadable, usable = _loadable(python), []
    for path in folder.glob("cffi-*.whl"):
        with contextlib.suppress(InvalidWheelFilename, InvalidVersion):
            _name, version, _build, tags = parse_wheel_filename(path.name)
            if tags & loadable and not version.is_prerelease:
                usable.append((version, path))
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
