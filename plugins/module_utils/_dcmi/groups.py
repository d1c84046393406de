"""The driver's calls for capability groups, which divide a 310P's AI cores among processes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .driver import Address, Driver

if TYPE_CHECKING:
    from .._planning.detail_shapes import GroupFacts

GROUP_BOARDS = (0x64, 0x68, 0x6E, 0xC8)  # single-chip 310P cards
GROUP_IDS = range(4)
AI_CORES = 8
REMAINDER = 255
_AI_CORE_SCHEDULER = 0
_ALL_GROUPS = -1


class Group(NamedTuple):
    ai_cores: int  # or REMAINDER
    default: bool

    def __str__(self) -> str:
        cores = "the remaining" if self.ai_cores == REMAINDER else self.ai_cores
        return f"{cores} AI cores{', default' if self.default else ''}"

    def as_facts(self, group_id: int) -> GroupFacts:
        cores: int | str = "remainder" if self.ai_cores == REMAINDER else self.ai_cores
        return {"id": group_id, "ai_cores": cores, "default": self.default}


def _mark_remainders(groups: dict[int, Group]) -> dict[int, Group]:
    """A driver may read a remainder back as a number. Numbers that overfill the chip show which groups share one."""
    counts = [group.ai_cores for group in groups.values()]
    if REMAINDER in counts or sum(counts) <= AI_CORES:
        return groups
    shared = [count for count in counts if sum(counts) - (counts.count(count) - 1) * count == AI_CORES]
    return {
        group_id: group._replace(ai_cores=REMAINDER) if group.ai_cores in shared else group
        for group_id, group in groups.items()
    }


def read_groups(driver: Driver, chip: Address) -> dict[int, Group]:
    found = driver.buffer("struct dcmi_capability_group_info", len(GROUP_IDS))
    driver.call("get_capability_group_info", chip.key, _AI_CORE_SCHEDULER, _ALL_GROUPS, found, len(GROUP_IDS))
    created = (info for info in found.at[0 : len(GROUP_IDS)] if info.state == 1)
    return _mark_remainders({info.group_id: Group(info.aicore_number, info.extend_attribute == 1) for info in created})


def create_group(driver: Driver, chip: Address, group_id: int, group: Group) -> None:
    request = driver.buffer("struct dcmi_capability_group_info")
    info = request.at
    info.group_id, info.aicore_number, info.extend_attribute = group_id, group.ai_cores, int(group.default)
    info.aivector_number = info.sdma_number = info.aicpu_number = info.active_sq_number = 255  # shared by all groups
    driver.call("create_capability_group", chip.key, _AI_CORE_SCHEDULER, request)


def delete_group(driver: Driver, chip: Address, group_id: int) -> None:
    driver.call("delete_capability_group", chip.key, _AI_CORE_SCHEDULER, group_id)
