"""The node's processes: who else manages its vNPUs, and how to name one to a person."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Iterator, NamedTuple

from .._files import list_folder, read_text
from .command_lines import go_flags, harmless, programs, shown

if TYPE_CHECKING:
    from .._planning.shapes import Manager

_REPLAY_SCRIPTS = ("vnpu_config_recover.sh", "device_boot_init.sh")
_WORTH_READING = re.compile(r"device-plugin|\.sh|presetVirtualDevice|shareDevCount|use310PMixedInsert")
# Their arguments are text, whatever these look like.
_TEXT_TOOLS = r"[efpz]?grep|rg|ag|[gm]?awk|sed|n?vim?|view|nano|emacs|less|more|man|echo|printf|pkill|cat|tail"
_RUNS_ELSEWHERE = r"ssh|kubectl|helm|git"
_PLUGIN = r"(ascend-)?device-plugin"
_GO_TRUE, _GO_FALSE = ("1", "t", "T", "true", "TRUE", "True"), ("0", "f", "F", "false", "FALSE", "False")
_SWEEPS = "destroys vNPUs that no pod holds"
_FIRST_PID_NAMESPACE = "pid:[4026531836]"  # a constant of the kernel


class Agents(NamedTuple):
    managers: list[Manager]
    device_plugin_running: bool
    replay_pids: list[int]
    plugin_modes: list[Manager]  # they rule vNPUs out only on a family with that trait
    single_die_mode: bool = False


def list_pids(root: str) -> list[str]:
    return [name for name in list_folder(f"{root}/proc") if name.isdigit()]


def has_gone(root: str, pid: int) -> bool:
    """Only the host's own /proc can tell: in a container, or with hidden pids, a live process is missing too."""
    if os.path.lexists(f"{root}/proc/{pid}") or not os.path.isdir(f"{root}/proc/1"):
        return False
    try:
        return os.readlink(f"{root}/proc/1/ns/pid") == _FIRST_PID_NAMESPACE
    except OSError as error:
        return isinstance(error, FileNotFoundError)  # a kernel without pid namespaces


def _argv(command_line: str) -> list[str]:
    return command_line.rstrip("\0").split("\0")


def _go_number(text: str) -> int:
    try:
        return int(text, 8 if re.fullmatch(r"0[0-7_]+", text) else 0)
    except ValueError:
        return 0


def _plugin_modes(flags: dict[str, str]) -> Iterator[tuple[str, str]]:
    shares = _go_number(flags.get("shareDevCount", "1"))
    if shares > 1:
        yield f"-shareDevCount={shares}", "cannot start once a chip is split"
    if flags.get("use310PMixedInsert") in _GO_TRUE:
        yield "-use310PMixedInsert=true", "would offer split chips as whole ones"


def _running(root: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    """The pid, program and flags of each process that may matter."""
    for pid in sorted(map(int, list_pids(root))):
        command_line = read_text(f"{root}/proc/{pid}/cmdline")
        for argv in programs(_argv(command_line)) if _WORTH_READING.search(command_line) else ():
            program = os.path.basename(argv[0])
            if not re.fullmatch(_TEXT_TOOLS, program):
                # The plugin has no subcommands. Nor is a program one, as after sudo: it has a process of its own.
                plain = f"{_PLUGIN}|{_TEXT_TOOLS}|{_RUNS_ELSEWHERE}"
                subcommands = not any(re.fullmatch(plain, os.path.basename(word)) for word in argv)
                yield pid, program, go_flags(argv[1:], subcommands)


def find_agents(root: str) -> Agents:
    # By name, so that a program and the shell that started it count once.
    managers: dict[str, Manager] = {}
    modes: dict[str, Manager] = {}
    plugin, single_die, replays = False, False, []
    for pid, program, flags in _running(root):
        if program in _REPLAY_SCRIPTS:
            replays.append(pid)
        elif program == "ascend-device-plugin" and "config_file" in flags:
            managers["HAMi"] = {"name": "HAMi's device plugin", "pid": pid, "conflict": _SWEEPS, "dynamic": True}
            continue
        is_plugin = re.fullmatch(_PLUGIN, program) is not None
        who = "The vendor's device plugin" if is_plugin else harmless(program) or "A program"
        plugin = plugin or is_plugin
        single_die = single_die or flags.get("useSingleDieMode") in _GO_TRUE
        if flags.get("presetVirtualDevice") in _GO_FALSE:
            name = f"{who} in dynamic mode (-presetVirtualDevice=false)"
            managers[name] = {"name": name, "pid": pid, "conflict": _SWEEPS, "dynamic": True}
        for flag, conflict in _plugin_modes(flags):
            modes[who + flag] = {"name": f"{who} with {flag}", "pid": pid, "conflict": conflict, "dynamic": False}
    return Agents(list(managers.values()), plugin, replays, list(modes.values()), single_die)


def describe(root: str, pid: int) -> tuple[str | None, str | None]:
    """A process's command, as far as it may be shown, and its container."""
    argv = _argv(read_text(f"{root}/proc/{pid}/cmdline"))
    # Not comm in place of a title that is withheld: it may be a piece of that title.
    name = shown(argv) if any(argv) else harmless(read_text(f"{root}/proc/{pid}/comm"))
    container = re.findall(r"[0-9a-f]{64}", read_text(f"{root}/proc/{pid}/cgroup"))
    return name or None, container[-1][:12] if container else None


def runtime_request(root: str, pid: int) -> str | None:
    """The template that the vendor's container runtime was asked to make for this process, if any."""
    found = re.search(r"(?:^|\0)ASCEND_VNPU_SPECS=([^\0]+)", read_text(f"{root}/proc/{pid}/environ"))
    return found[1].strip() if found else None
