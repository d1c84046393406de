"""The chips that a node should have and its driver does not list, and what a layout says about them."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

from .._errors import AscendError, Reason
from .layout import Rule, at_rule
from .model import Node
from .selection import fits, lost_chips_error

_IGNORE_IT = "To go on without it, name it by `chips` or `pci` in a first rule with `ignore: true`"


class Absent(NamedTuple):
    ignored: int  # absent chips that the layout ignores
    lost: int  # lost chips that it does not ignore
    refusal: AscendError | None
    unconfirmed: frozenset[int | str] = frozenset()  # as in Plan
    presumed: tuple[str, ...] = ()


def _bus(address: str) -> int:
    return int("".join(address.split(":")[:2]), 16)


class _LostChips:
    """The lost chips that no rule has ignored yet. Often only their number is known."""

    def __init__(self, node: Node) -> None:
        lost = node.facts["lost_chips"]
        self.count: int = lost["count"]
        self.ids: list[int] = lost["phy_ids"]
        self.addresses: list[str] = lost["pci_addresses"]
        self.saved_ids = {line.phy_id for line in node.boot_lines} - {chip.phy_id for chip in node.chips}
        # A lost chip is taken to be like its neighbours of the same family.
        kinds = {(chip.family, chip.model) for chip in node.chips}
        self.kinds = [kind for kind in kinds if not lost["families"] or kind[0] in lost["families"]]
        self.kinds += [(family, None) for family in lost["families"] if family not in dict(kinds)]
        on_bus = [chip.pci_address for chip in node.chips if chip.pci_address]
        self.chips_an_address = max(map(on_bus.count, on_bus), default=1)
        self._buses = set(map(_bus, on_bus))

    def fit(self, rule: Rule, driver: str | None) -> bool:
        return self.count > 0 and any(fits(rule, *kind, driver) for kind in self.kinds or [(None, None)])

    def named(self, rule: Rule, absent: set[Any]) -> int:
        """How many chips a rule means by the ids and addresses it names that no listed chip has."""
        return len(absent & rule.chips) if rule.chips is not None else len(absent) * self.chips_an_address

    def taken_by(self, rule: Rule, absent: set[Any]) -> int:
        if rule.chips is not None:
            taken = len(absent & rule.chips & set(self.ids or rule.chips))
        elif rule.pci is not None and self.addresses:
            taken = sum(map(self.addresses.count, absent))
        elif rule.pci is not None:
            # Only an address beside that of a remaining chip passes for that of a chip known by its id.
            near = {each for each in absent if any(abs(_bus(each) - bus) <= 1 for bus in self._buses)}
            taken = self.named(rule, near if rule.ignore and self.ids and self._buses else absent)
        else:
            taken = self.count
        return min(taken, self.count)

    def ignore(self, rule: Rule, taken: int) -> None:
        self.count -= taken
        if rule.chips is not None:
            self.saved_ids -= rule.chips
        elif not self.count:
            self.saved_ids = set()  # a boot line does not say at which address its chip was


def _listed(names: set[Any]) -> str:
    return ", ".join(sorted(map(str, names), key=lambda name: (len(name), name))[:16])


def _not_there(node: Node, absent: set[Any]) -> AscendError:
    have = ", ".join(f"{chip.phy_id} at {chip.pci_address}" for chip in node.chips)
    return AscendError(
        Reason.CHIP_UNAVAILABLE,
        f"this node has no chip {_listed(absent)}; {f'its chips are {have}' if have else 'it has none at all'}. "
        "Correct the rule, or check whether a card has left the PCI bus",
    )


def _still_saved(ids: set[int]) -> AscendError:
    first = min(ids)
    return AscendError(
        Reason.CHIP_UNAVAILABLE,
        f"The boot file has vNPUs for chip {_listed(ids)}, which this node has lost. Repair the card, or put "
        f"`{{chips: {first}, ignore: true}}` first in the layout. If it is gone for good, run the vnpu module with "
        f"`chip={first} state=retired`",
    )


def _refusal(node: Node, lost: _LostChips, taken: int, absent: set[Any]) -> AscendError:
    if taken and lost.saved_ids:
        return _still_saved(lost.saved_ids)
    error = lost_chips_error(node) if taken else _not_there(node, absent)
    return AscendError(error.reason, f"{error}. {_IGNORE_IT}")


def absent_chips(node: Node, rules: Sequence[Rule]) -> Absent:
    """Never raises. An absent chip takes the first rule that may match it, as a listed one does."""
    driver, lost = node.facts["driver_version"], _LostChips(node)
    accounted_for: set[Any] = {name for chip in node.chips for name in (chip.phy_id, chip.pci_address)}
    ignored, unconfirmed, presumed = 0, set(), []
    for rule in rules:
        absent = {*(rule.chips or ()), *(rule.pci or ())} - accounted_for
        applies = not node.chips or any(fits(rule, chip.family, chip.model, driver) for chip in node.chips)
        taken = lost.taken_by(rule, absent) if lost.fit(rule, driver) else 0
        if not rule.ignore and (taken or (absent and applies)):
            return Absent(ignored, lost.count, at_rule(rule.position, _refusal(node, lost, taken, absent)))
        # Where nothing is known of the chips, a rule for some other kind of hardware must not excuse them.
        guessed = not (absent or lost.kinds) and (rule.families or rule.models or rule.drivers)
        if rule.ignore and (applies or taken) and not guessed:
            accounted_for |= absent
            ignored += max(taken, lost.named(rule, absent))
            if lost.named(rule, absent) > taken:
                unconfirmed |= absent - {*lost.ids, *lost.addresses}
            if taken and absent and not (lost.addresses if rule.chips is None else lost.ids):
                which = f"chip {_listed({*lost.ids})}" if lost.ids else _listed({*lost.addresses}) or "an unknown chip"
                presumed.append(
                    f"The node has lost {which}. Rule {rule.position} ignores {_listed(absent)}, which is taken to "
                    "be the same, though nothing on the node confirms it"
                )
            lost.ignore(rule, taken)
    count = max(lost.count, len(lost.saved_ids))
    refusal = _still_saved(lost.saved_ids) if lost.saved_ids else None
    return Absent(ignored, count, refusal, frozenset(unconfirmed), tuple(presumed))


def lost_chip_warnings(node: Node, absent: Absent) -> list[str]:
    return [f"The node has lost a chip, which is left alone: {'; '.join(node.facts['errors'])}"] if absent.lost else []
