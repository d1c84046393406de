"""Builds the native parts on first use."""

from __future__ import annotations

import fcntl
import hashlib
import re
import subprocess
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Iterable

from .errors import SimulatorError

HOME = Path(__file__).resolve().parent.parent
BUILD = HOME / "build"


@lru_cache(maxsize=None)
def symbols() -> tuple[str, ...]:
    """Every function of the library."""
    return tuple(re.findall(r"^int (dcmi\w+)\(", (HOME.parent / "dcmi.h").read_text(), re.MULTILINE))


@lru_cache(maxsize=None)
def built(target: str, version_script: str = "") -> Path:
    """An up-to-date file of the build folder. Processes that build at once take turns."""
    try:
        (BUILD / target).parent.mkdir(parents=True, exist_ok=True)
        with (BUILD / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            script = (BUILD / target).with_suffix(".map")
            if version_script and not script.exists():
                script.write_text(version_script)
            done = subprocess.run(
                ["make", "-s", "-j4", "all", f"build/{target}"], cwd=HOME, capture_output=True, text=True, check=False
            )
    except OSError as error:
        raise SimulatorError(f"building the simulator needs make and write access to {BUILD}: {error}") from error
    if done.returncode:
        raise SimulatorError(f"cannot build the simulator, which needs a C compiler:\n{done.stderr}")
    return BUILD / target


def library(without: Iterable[str]) -> Path:
    """A libdcmi that lacks the symbols that match any of these shell patterns."""
    missing: set[str] = set()
    for pattern in without:
        matches = {name for name in symbols() if fnmatchcase(name, pattern)}
        if not matches:
            raise SimulatorError(f"the library has no symbol {pattern!r} to leave out")
        missing |= matches
    if not missing:
        return built("libdcmi.so")
    script = f"{{ global: dcmi*; local: {'; '.join(sorted(missing))}; *; }};\n"
    return built(f"variants/{hashlib.sha256(script.encode()).hexdigest()[:12]}/libdcmi.so", script)
