"""Every sign that a chip or a vNPU is in use. The driver's own flag misses most workloads."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Collection, NamedTuple, Sequence

from .._dcmi.codes import DriverError
from .._dcmi.driver import Address, Driver, LiveVnpu
from .._files import list_folder, read_text
from .containers import find_containers
from .processes import describe, has_gone, runtime_request

if TYPE_CHECKING:
    from .._planning.shapes import Holder, Sign

_FIRST_HOST_NAMESPACE = 128  # the host and privileged containers, which list every chip and prove nothing


class Sighting(NamedTuple):
    device: int  # a physical id, or a vNPU's id
    sign: Sign
    pid: int
    pids: Collection[int]  # the processes that it ties to the device


def read_claims(root: str) -> list[Sighting]:
    """Containers that have initialised the driver. Reading this also makes the kernel drop stale flags."""
    claims, owner = [], None
    for line in read_text(f"{root}/proc/uda/namespace_node").splitlines():
        block, row = re.match(r"\s*ns_id (\d+) .*root_tgid (\d+)", line), line.split()
        if block:
            owner = int(block[2]) if int(block[1]) < _FIRST_HOST_NAMESPACE else None
        elif owner is not None and len(row) == 2 and "".join(row).isdigit():
            claims.append(Sighting(int(row[1]), "claim", owner, [owner]))
    return claims


def read_sightings(
    root: str, claims: list[Sighting], chips: Collection[Address], vnpus: Collection[int]
) -> list[Sighting]:
    """`chips` are all of the node's; `vnpus` are those to look for."""
    contexts = (re.fullmatch(r"(\d+)-\d+-dev-(\d+)", name) for name in list_folder(f"{root}/proc/trs_core/proc"))
    sightings = [Sighting(int(found[2]), "context", int(found[1]), [int(found[1])]) for found in contexts if found]
    # V2 chips name their nodes by logic id.
    nodes = {f"davinci{chip.logic_id if chip.card_id is None else chip.phy_id}": chip.phy_id for chip in chips}
    nodes.update({f"vdavinci{vnpu_id}": vnpu_id for vnpu_id in vnpus})
    for container in find_containers(root, nodes):
        sightings += [Sighting(device, "device_node", container.pid, container.pids) for device in container.devices]
    return sightings + claims


def listed_processes(driver: Driver, chip: Address) -> dict[int, int]:
    try:
        return driver.processes(chip)
    except DriverError as error:
        if not error.unsupported:
            raise
        return {}


def chip_holders(
    root: str, phy_id: int, vnpus: Sequence[LiveVnpu], pids: Collection[int], sightings: Sequence[Sighting]
) -> list[Holder]:
    """One entry for each process and device. `vnpu_id` is None for a process that no vNPU is known to have."""
    ids = {vnpu.id for vnpu in vnpus}
    signs: dict[tuple[int | None, int | None], list[Sign]] = {}
    tied: set[int] = set()
    for seen in sightings:
        if seen.device in ids:
            tied.update(seen.pids)
            if seen.sign == "context" and has_gone(root, seen.pid):
                continue  # the kernel clears it with the vNPU; on a whole chip it does block a split
        if seen.device in ids or seen.device == phy_id:
            signs.setdefault((seen.device if seen.device in ids else None, seen.pid), []).append(seen.sign)
    for pid in sorted(set(pids) - tied):
        signs.setdefault((None, pid), []).append("process_list")
    for vnpu in (vnpu for vnpu in vnpus if vnpu.flagged):
        signs.setdefault(next((key for key in signs if key[0] == vnpu.id), (vnpu.id, None)), []).append("flag")
    flagged_by: dict[int | None, str | None] = {vnpu.id: vnpu.container for vnpu in vnpus}
    holders: list[Holder] = []
    for (vnpu_id, holder), found in signs.items():
        command, container = describe(root, holder) if holder else (None, None)
        holders.append(
            {
                "phy_id": phy_id,
                "vnpu_id": vnpu_id,
                "pid": holder or None,
                "command": command,
                "container": container or flagged_by.get(vnpu_id),
                "signs": sorted(set(found)),
            }
        )
    return holders


def vnpu_is_dynamic(root: str, holders: Sequence[Holder], vnpu_id: int) -> bool:
    """Whether the vendor's container runtime made the vNPU. No vNPU carries an owner; only its holder tells."""
    return any(each["vnpu_id"] == vnpu_id and each["pid"] and runtime_request(root, each["pid"]) for each in holders)
