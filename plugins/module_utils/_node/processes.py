"""The node's processes: who else manages its vNPUs, and how to name one to a person."""

from __future__ import annotations

import os
import re
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from .._files import list_folder, read_text

if TYPE_CHECKING:
    from .._planning.shapes import Manager

_INTERPRETER = re.compile(r"(ba|da)?sh|python[0-9.]*")
_REPLAY_SCRIPTS = ("vnpu_config_recover.sh", "device_boot_init.sh")
_GO_FALSE = ("0", "f", "F", "false", "FALSE", "False")


class Agents(NamedTuple):
    managers: list[Manager]
    device_plugin_running: bool
    replay_pids: list[int]


def list_pids(root: str) -> list[str]:
    return [name for name in list_folder(f"{root}/proc") if name.isdigit()]


def _program(argv: list[str]) -> str:
    """What a process runs: its script if it is an interpreter, so that `vim script` and `grep name` are not it."""
    name = os.path.basename(argv[0])
    if _INTERPRETER.fullmatch(name):
        return os.path.basename(next((word for word in argv[1:] if not word.startswith("-")), name))
    return name


def _go_flags(argv: list[str]) -> dict[str, str]:
    flags = (word.lstrip("-").partition("=") for word in argv[1:] if word.startswith("-"))
    return {flag[0]: flag[2] for flag in flags}


def find_agents(root: str) -> Agents:
    managers: list[Manager] = []
    plugin, replays = False, []
    for pid in list_pids(root):
        command = read_text(f"{root}/proc/{pid}/cmdline")
        if "device-plugin" not in command and ".sh" not in command:
            continue
        argv = command.split("\0")
        program, flags = _program(argv), _go_flags(argv)
        if program in _REPLAY_SCRIPTS:
            replays.append(int(pid))
        elif program == "ascend-device-plugin" and "config_file" in flags:
            managers.append({"name": "HAMi's device plugin", "pid": int(pid)})
        elif program in ("device-plugin", "ascend-device-plugin"):
            plugin = True
            if flags.get("presetVirtualDevice") in _GO_FALSE:
                name = "The vendor's device plugin in dynamic mode (-presetVirtualDevice=false)"
                managers.append({"name": name, "pid": int(pid)})
    return Agents(managers, plugin, replays)


def describe(root: str, pid: int) -> tuple[str | None, str | None]:
    """A process's command and container. The command ends before its first option, since options can hold secrets."""
    argv = read_text(f"{root}/proc/{pid}/cmdline").split("\0")
    command = " ".join(takewhile(lambda word: not word.startswith("-"), " ".join(argv).split()[:3]))
    container = re.findall(r"[0-9a-f]{64}", read_text(f"{root}/proc/{pid}/cgroup"))
    name = command[:120] or read_text(f"{root}/proc/{pid}/comm").strip() or None
    return name, container[-1][:12] if container else None


def runtime_request(root: str, pid: int) -> str | None:
    """The template that the vendor's container runtime was asked to make for this process, if any."""
    found = re.search(r"(?:^|\0)ASCEND_VNPU_SPECS=([^\0]+)", read_text(f"{root}/proc/{pid}/environ"))
    return found[1].strip() if found else None
