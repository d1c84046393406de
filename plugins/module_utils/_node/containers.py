"""Containers that were given a device. Workloads keep no device node open, so this is the only early sign of one."""

from __future__ import annotations

import os
import re
import stat
from typing import Any, Collection, NamedTuple

from .._files import list_folder, read_pairs, read_text
from .processes import list_pids

# SYS_MODULE, SYS_RAWIO, SYS_PTRACE, SYS_ADMIN, SYS_BOOT and MAC_ADMIN: together, only privileged containers have them.
_PRIVILEGED = sum(1 << capability for capability in (16, 17, 19, 21, 22, 33))


class Container(NamedTuple):
    pid: int  # its first process
    pids: list[int]
    devices: set[int]


def _device_number(status: os.stat_result) -> tuple[int, int]:
    """What a node is, whatever a container calls it."""
    return (-1, status.st_rdev) if stat.S_ISCHR(status.st_mode) else (status.st_dev, status.st_ino)


def _numbers(folder: str, names: Collection[str]) -> dict[str, tuple[int, int]]:
    numbers = {}
    for name in names:
        try:
            numbers[name] = _device_number(os.lstat(f"{folder}/{name}"))
        except OSError:
            continue
    return numbers


def _own_dev_folders(root: str) -> list[list[int]]:
    """Processes grouped by their /dev, less those that share the host's, as sandboxed services do."""
    groups: dict[Any, list[int]] = {}
    for pid in ["", *list_pids(root)]:
        try:
            status = os.stat(f"{root}/proc/{pid}/root/dev" if pid else f"{root}/dev")
        except OSError:
            continue
        groups.setdefault((status.st_dev, status.st_ino), []).append(int(pid or 0))
    return [sorted(pids) for pids in groups.values() if 0 not in pids]


def _is_privileged(root: str, pid: int, status: dict[str, str], sees_the_host: bool) -> bool:
    users = read_text(f"{root}/proc/{pid}/uid_map")
    if users and users != read_text(f"{root}/proc/1/uid_map") and users.split() != ["0", "0", "4294967295"]:
        return False  # capabilities in a user namespace count for nothing on the host
    # A privileged container that runs as a plain user has them in its bounding set alone.
    sets = ("CapEff", "CapBnd") if sees_the_host else ("CapEff",)
    return any(int(status.get(name, "0"), 16) & _PRIVILEGED == _PRIVILEGED for name in sets)


def find_containers(root: str, nodes: dict[str, int]) -> list[Container]:
    """`nodes` maps a name in the host's /dev to a device id: the physical id, or a vNPU's id."""
    host = {number: name for name, number in _numbers(f"{root}/dev", nodes).items()}
    chips = {device for name, device in nodes.items() if name.startswith("davinci")}
    containers = []
    for pids in _own_dev_folders(root) if host else ():
        # Any of its processes may have exited since the scan.
        folders = (f"{root}/proc/{pid}/root/dev" for pid in pids)
        seen = next(filter(None, (_numbers(folder, list_folder(folder)) for folder in folders)), {})
        devices = {nodes[host[number]] for number in seen.values() if number in host}
        if not devices:
            continue
        statuses = {pid: read_pairs(f"{root}/proc/{pid}/status", ":") for pid in pids}
        statuses = {pid: status for pid, status in statuses.items() if os.path.exists(f"{root}/proc/{pid}/root/dev")}
        # Judging by each process entered from outside keeps an administrator's shell from hiding a workload.
        entries = [pid for pid, status in statuses.items() if int(status.get("PPid", 0)) not in statuses]
        # Privilege brings the nodes that the host had at the start, which need not be all that it has now.
        several = sum(bool(re.fullmatch(r"v?davinci\d+", name)) for name in seen) > 1
        sees_the_host = several or "kmsg" in seen or (chips <= devices and len(seen) > 2)
        plain = [pid for pid in entries if not _is_privileged(root, pid, statuses[pid], sees_the_host)]
        # Privilege alone never brings a node under another name.
        renamed = {nodes[host[number]] for name, number in seen.items() if host.get(number, name) != name}
        if plain:
            containers.append(Container(plain[0], pids, devices))
        elif entries and renamed:
            containers.append(Container(entries[0], pids, renamed))
    return containers
