"""A plan in the device plugin's terms: the resources under which it offers chips and vNPUs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...module_utils._planning.catalog import TEMPLATE_NAMES, kubernetes_resource
from ...module_utils._planning.families import FAMILIES

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, LayoutResult, Slice

VNPU_RESOURCES = frozenset(
    filter(None, (kubernetes_resource(family, template) for family in FAMILIES for template in TEMPLATE_NAMES))
)


def resources(chip: ChipResult, vnpus: Sequence[Slice], whole_resource: Sequence[str] = ()) -> set[str]:
    """The names of these vNPUs or, if there are none, of the whole chip. The plugin renames only the latter."""
    names = [kubernetes_resource(chip["family"], vnpu["template"]) for vnpu in vnpus]
    return set(filter(None, names or whole_resource or [kubernetes_resource(chip["family"])]))


def is_split_anew(chip: ChipResult) -> bool:
    return bool(chip["created"]) and not chip["kept"] and not chip["destroyed"]


def loses_devices(chip: ChipResult) -> bool:
    return bool(chip["destroyed"]) or is_split_anew(chip)


def vanishing_resources(planned: LayoutResult, whole_resource: Sequence[str] = ()) -> list[str]:
    """The resources that the node offers now and will not after the plan."""
    before: set[str] = set()
    after: set[str] = set()
    for chip in planned["chips"]:
        before |= resources(chip, chip["kept"] + chip["destroyed"], whole_resource)
        after |= resources(chip, chip["kept"] + chip["created"], whole_resource)
    return sorted(before - after)
