"""The devices that each chip has and could have, and the demands that each of them counts for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils._planning.busy import blocking
from ...module_utils._planning.catalog import Board
from ...module_utils._planning.model import Chip, ChipPlan, Node
from .demand import Demand, Device
from .hosts import Host
from .memory import ChipKind, Memories, Size

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, Facts, Holder

# The demands that a device counts for: bit 0 is the first. Devices with equal bits can stand in for each other.
Uses = int


@dataclass(frozen=True, eq=False)
class Offer:
    """What a kind of chip can be, under the demands that cover it. Equal chips share one."""

    kind: ChipKind
    demands: Sequence[Demand]
    whole: Uses
    templates: Mapping[str, Uses]  # those that count for something
    sizes: Mapping[str, Size]  # of every template, if a demand asks for memory


class Workload(NamedTuple):
    """A container, else a process, else whatever holds one device. It is of one host."""

    container: str | None = None
    pid: int | None = None
    device: tuple[int, int | None] | None = None

    @classmethod
    def of(cls, holder: Holder) -> Workload:
        if holder["container"]:
            return cls(container=holder["container"])
        return cls(pid=holder["pid"]) if holder["pid"] else cls(device=(holder["phy_id"], holder["vnpu_id"]))


class Live(NamedTuple):
    device: Device
    uses: Uses
    workloads: frozenset[Workload]  # those that forbid giving it up


class Stock(NamedTuple):
    """A chip that takes part."""

    host: Host
    chip: Chip
    offer: Offer
    devices: Sequence[Live]  # its vNPUs, in their order, or the whole chip


def _uses(demands: Iterable[Demand], device: Device) -> Uses:
    return sum(1 << demand.position - 1 for demand in demands if demand.accepts(device))


def counts_for(uses: Uses, demand: Demand) -> bool:
    return bool(uses >> demand.position - 1 & 1)


class Supply:
    def __init__(self, demands: Sequence[Demand], memories: Memories) -> None:
        self._demands = demands
        self._memories = memories
        self._offers: dict[tuple[object, ...], Offer] = {}
        self._uses: dict[tuple[Offer, Device], Uses] = {}

    def _offer(self, host: str, chip: Chip, facts: ChipFacts) -> Offer:
        kind, board = ChipKind.of(facts), chip.board if chip.partitionable else None
        demands = [demand for demand in self._demands if demand.covers(host, chip)]
        key = (kind, board and (board.totals, board.templates), *(demand.position for demand in demands))
        if key not in self._offers:
            self._offers[key] = self._new_offer(kind, board, demands)
        return self._offers[key]

    def _new_offer(self, kind: ChipKind, board: Board | None, demands: Sequence[Demand]) -> Offer:
        templates, sizes = {}, {}
        if board:
            for name in board.templates:
                sizes[name] = self._memories.size(kind, board, board.costs[name][0])
                templates[name] = _uses(demands, Device(name, board.costs[name][0], sizes[name].memory_mb))
        return Offer(
            kind,
            demands,
            _uses(demands, Device(None, kind.ai_cores, kind.memory_mb)),
            {name: uses for name, uses in templates.items() if uses},
            sizes if any(demand.min_memory_mb for demand in demands) else {},
        )

    def _live(self, offer: Offer, device: Device, holders: Iterable[Holder]) -> Live:
        if (offer, device) not in self._uses:
            self._uses[offer, device] = _uses(offer.demands, device)
        return Live(device, self._uses[offer, device], frozenset(map(Workload.of, holders)))

    def _devices(self, offer: Offer, facts: ChipFacts) -> list[Live]:
        devices = []
        for vnpu in facts["vnpus"] or ():
            memory = vnpu.get("memory_mb")
            if not memory and vnpu["template"] in offer.sizes:  # a 910 does not report it
                memory = offer.sizes[vnpu["template"]].memory_mb
            device = Device(vnpu["template"], vnpu["ai_cores"], memory)
            devices.append(self._live(offer, device, blocking(facts["holders"], [vnpu["id"]], ())))
        return devices or [self._live(offer, Device(None, offer.kind.ai_cores, offer.kind.memory_mb), facts["holders"])]

    def stock(self, host: Host) -> list[Stock]:
        facts = {each["phy_id"]: each for each in host.node.facts["chips"]}
        offers = ((chip, self._offer(host.name, chip, facts[chip.phy_id])) for chip in host.chips)
        return [Stock(host, chip, offer, self._devices(offer, facts[chip.phy_id])) for chip, offer in offers]

    def near_misses(self, demand: Demand) -> dict[tuple[str | None, str], int]:
        """By model and template, the estimates of memory that fail the demand while the true figure may meet it."""
        return {
            (offer.kind.model, name): size.memory_mb or 0
            for offer in self._offers.values()
            if demand in offer.demands
            for name, size in offer.sizes.items()
            if size.estimated
            and (size.memory_mb or 0) < demand.min_memory_mb
            and demand.accepts(Device(name, size.ai_cores, size.at_most_mb))
        }

    def ever_offered(self, host: str, facts: Facts) -> Uses:
        """The demands that some chip of the host could serve, if it were well, idle and in the layout."""
        offered = 0
        for chip, chip_facts in zip(Node.from_facts(facts).chips, facts["chips"], strict=False):
            offer = self._offer(host, chip, chip_facts)
            for uses in (offer.whole, *offer.templates.values(), *(x.uses for x in self._devices(offer, chip_facts))):
                offered |= uses
        return offered


class Change(NamedTuple):
    stock: Stock
    plan: ChipPlan

    @property
    def given_up(self) -> list[Live]:
        if self.plan.splits_whole_chip:
            return list(self.stock.devices)
        pairs = zip(self.stock.chip.vnpus or (), self.stock.devices, strict=False)
        return [live for vnpu, live in pairs if vnpu in self.plan.destroyed]

    @property
    def gained(self) -> list[Uses]:
        offer = self.stock.offer
        return [offer.templates.get(vnpu.template, 0) for vnpu in self.plan.created] or [offer.whole]


def count_devices(stock: Iterable[Stock], changes: Iterable[Change] = ()) -> Counter[Uses]:
    counts = Counter(live.uses for each in stock for live in each.devices)
    for change in changes:
        counts.subtract(live.uses for live in change.given_up)
        counts.update(change.gained)
    return counts


def total_for(counts: Mapping[Uses, int], demand: Demand) -> int:
    return sum(count for uses, count in counts.items() if counts_for(uses, demand))
