"""Fake processes in a node's /proc, and the kernel files that name them."""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import control, state
from .errors import SimulatorError, require_one_of
from .tree import chip_device, make_folder, write

FIRST_PID = 4000
PLACES = ("host", "privileged", "sandboxed", "container")
# Kind of workload: where its process runs, and the signs that the driver has of it (see struct holder).
WORKLOADS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "container": ("container", ("flag", "claim", "context", "listed")),
    "mapped": ("container", ()),
    "claimed": ("container", ("flag", "claim")),
    "flagged": ("container", ("flag",)),
    "host": ("host", ("context", "listed")),
    "privileged": ("privileged", ("privileged", "context", "listed")),
    "untied": ("host", ("listed",)),
    "stale": (None, ("flag", "claim", "exited")),
    "orphaned": (None, ("context", "orphaned")),
}
_HOST_NAMESPACE = 4026531841
_ALL_CAPABILITIES = 0x1FFFFFFFFFF
_DEFAULT_CAPABILITIES = 0xA80425FB  # what a container engine grants; no CAP_SYS_ADMIN


def _strings(items: Sequence[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def _cgroup(pid: int, place: str, name: str) -> str:
    if place in ("container", "privileged"):
        return f"/system.slice/docker-{hashlib.sha256(str(pid).encode()).hexdigest()}.scope"
    return "/init.scope" if pid == 1 else f"/system.slice/{name}.service"


def spawn(
    root: Path, pid: int, argv: Sequence[str], place: str, env: Mapping[str, str] | None, devices: Mapping[str, str]
) -> None:
    """Writes /proc/<pid>. `devices` maps the names in an unprivileged container's /dev to the host's."""
    draft = root / f"proc/.{pid}"
    name = os.path.basename(argv[0])[:15] if argv else "kworker"
    parent = int(pid != 1)
    capabilities = f"{_ALL_CAPABILITIES if place in ('host', 'privileged') else _DEFAULT_CAPABILITIES:016x}"
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", **(env or {})}
    make_folder(draft / "ns")
    write(draft / "cmdline", _strings(argv))
    write(draft / "comm", os.fsencode(f"{name}\n"))
    write(draft / "environ", _strings([f"{key}={value}" for key, value in environment.items()]))
    write(draft / "cgroup", os.fsencode(f"0::{_cgroup(pid, place, name)}\n"))
    status = (
        f"Name:\t{name}\nState:\tS (sleeping)\nTgid:\t{pid}\nPid:\t{pid}\nPPid:\t{parent}\nUid:\t0\t0\t0\t0\n"
        f"Gid:\t0\t0\t0\t0\nCapPrm:\t{capabilities}\nCapEff:\t{capabilities}\nCapBnd:\t{capabilities}\n"
    )
    write(draft / "status", os.fsencode(status))

    # The link resolves, so that both readlink and stat tell namespaces apart.
    namespace = f"mnt:[{_HOST_NAMESPACE + (0 if place == 'host' else pid)}]"
    (draft / "ns/mnt").symlink_to(namespace)
    if place == "host" and pid != 1:
        os.link(root / "proc/1/ns" / namespace, draft / "ns" / namespace)
    else:
        write(draft / "ns" / namespace, "")

    if place in ("host", "sandboxed"):
        (draft / "root").symlink_to("../..")
    else:
        if place == "privileged":
            devices = {path.name: path.name for path in root.glob("dev/*davinci*")}
        make_folder(draft / "root/dev")
        for inside, outside in devices.items():
            os.link(root / "dev" / outside, draft / "root/dev" / inside)
    draft.rename(root / f"proc/{pid}")


def reap(root: Path, pid: int) -> None:
    """Removes /proc/<pid> in one step, as a reader sees it. Process 1 stays."""
    folder = root / f"proc/{pid}"
    if pid != 1 and folder.is_dir():
        folder.rename(root / f"proc/.{pid}")
        shutil.rmtree(root / f"proc/.{pid}")


def new_pid(live: Any) -> int:
    live.last_pid = max(live.last_pid + 1, FIRST_PID)
    return live.last_pid


def add_holder(live: Any, pid: int, phy_id: int, device: int, kind: str, signs: Sequence[str]) -> None:
    slot = next((index for index, holder in enumerate(live.holders) if not holder.pid), None)
    if slot is None:
        raise SimulatorError(f"a node holds at most {len(live.holders)} workloads and privileged processes")
    holder = state.STRUCTS["holder"](pid=pid, phy_id=phy_id, device=device, kind=kind.encode())
    state.store(holder, {"memory_bytes": (512 + pid % 512) << 20, **dict.fromkeys(signs, True)})
    live.holders[slot] = holder
    live.holder_count = max(live.holder_count, slot + 1)


def publish(root: Path) -> None:
    """Brings /proc/trs_core and /proc/uda in line with the state."""
    contexts, claims = root / "proc/trs_core/proc", root / "proc/uda"
    with state.locked(root) as live:
        if not live.settings.kernel_files:
            shutil.rmtree(contexts.parent, ignore_errors=True)
            shutil.rmtree(claims, ignore_errors=True)
            return
        make_folder(contexts)
        make_folder(claims)
        wanted = {f"{holder.pid}-0-dev-{holder.device}" for holder in state.holders(live) if holder.context}
        present = set(os.listdir(contexts))
        for name in present - wanted:
            (contexts / name).rmdir()
        for name in wanted - present:
            (contexts / name).mkdir()
    control.publish_claims(root)


def start_workload(root: Path, device: int, kind: str, env: Mapping[str, str] | None, command: str) -> int:
    require_one_of("kind of workload", kind, WORKLOADS)
    place, signs = WORKLOADS[kind]
    with state.locked(root) as live:
        if device < 100:
            data = state.chip(live, device).data
            phy_id, name = device, f"davinci{chip_device(live.family.decode(), device, data.logic_id)}"
        elif any(vnpu["id"] == device for vnpu in state.vnpus(live)):
            phy_id, name = (device - 100) // 16, f"vdavinci{device}"
        else:
            raise SimulatorError(f"the node has no vNPU {device}")
        pid = new_pid(live)
        devices = {"davinci_manager": "davinci_manager", name.lstrip("v"): name}
        if place:
            spawn(root, pid, shlex.split(command), place, env, {} if kind == "flagged" else devices)
        add_holder(live, pid, phy_id, device, kind, signs)
    publish(root)
    return pid
