"""Every change that a host allows, as moves. From the smallest piece to the largest:

- the room that a chip has beside the vNPUs that stay, which takes new ones;
- a split chip, which gives up some vNPUs or none, and leaves room;
- a card, whose chips end all whole or all split;
- cards that share workloads, which stop or stay.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import combinations, groupby, islice, product
from typing import NamedTuple, cast

from ...module_utils._planning.catalog import Board
from ...module_utils._planning.chip_plan import LOPSIDED, number
from ...module_utils._planning.fit import place
from ...module_utils._planning.layout import Want
from ...module_utils._planning.model import ChipPlan, Impact, Vnpu
from .moves import Cost, Kinds, Move, Piece, tally
from .supply import Change, Live, Stock, Uses, Workload

# Every subset of the workloads that share cards is tried, up to this many.
_MOST_SHARED = 6
_LOCKED = -1


class _Slice(NamedTuple):
    """All that tells one live vNPU from another."""

    template: str
    vgroup: int  # -1 for none
    ai_cores: int
    uses: Uses
    price: int  # how many workloads stop if it goes, or _LOCKED


def _board(stock: Stock) -> Board:
    return cast(Board, stock.chip.board)  # of_host leaves out a chip that has none


def _mixes(board: Board, kept: Sequence[Vnpu], names: Sequence[str], start: list[Want]) -> Iterator[list[Want]]:
    """Every mix of these templates that fits beside `kept`, each in the order of creation."""
    for index, name in enumerate(names):
        mix = [*start, Want(name)]
        placed = place(board, kept, mix)
        if placed:
            yield placed
            yield from _mixes(board, kept, names[index:], mix)


def _preference(board: Board, mix: Sequence[Want]) -> tuple[int, ...]:
    """The smallest; then, as for `split`, the fewest lopsided templates and the most AI CPUs."""
    costs = [board.costs[want.template] for want in mix]
    lopsided = sum(want.template.endswith(LOPSIDED) for want in mix)
    return sum(cost[0] for cost in costs), lopsided, -sum(sum(cost[1:2]) for cost in costs)


def _change(stock: Stock, kept: Sequence[Vnpu], new: list[Want]) -> Change:
    chip = stock.chip
    created = number(chip, _board(stock), {vnpu.id for vnpu in kept}, new, stock.host.node.boot_lines)
    destroyed = tuple(vnpu for vnpu in chip.vnpus or () if vnpu not in kept)
    return Change(stock, ChipPlan(chip, True, tuple(sorted(kept)), created, destroyed))


class Pieces:
    """With `may_stop`, a held device can be given up too, at the price of its workloads."""

    def __init__(self, may_stop: bool) -> None:
        self.may_stop = may_stop
        self.kinds = Kinds()
        self.complete = True  # whether no way to stop workloads was passed over
        self._mixes: dict[Hashable, list[list[Want]]] = {}
        self._rooms: dict[Hashable, tuple[int, dict[Move, list[Want]]]] = {}
        self._chips: dict[Hashable, tuple[int, dict[Move, list[int]]]] = {}

    def of_host(self, stock: Sequence[Stock]) -> list[Piece]:
        cards: dict[Hashable, list[Stock]] = {}
        for each in stock:
            if each.chip.partitionable and each.chip.board and each.host.max_impact is not Impact.NONE:
                card = ("card", each.chip.card_id) if each.chip.traits.twins else each.chip.phy_id
                cards.setdefault(card, []).append(each)
        if self.may_stop:
            return [piece for linked in _linked(list(cards.values())) for piece in self._linked_cards(*linked)]
        return [piece for card in cards.values() for piece in self._card(card, frozenset())]

    def _price(self, stock: Stock, live: Live, stopped: Set[Workload]) -> int:
        if stock.host.max_impact is not Impact.DISRUPTIVE or (live.workloads and not self.may_stop):
            return _LOCKED
        return len(live.workloads - stopped)

    def _room(self, stock: Stock, kept: Sequence[Vnpu]) -> Piece | None:
        shapes = tuple(vnpu._replace(id=0, in_use=False) for vnpu in kept)
        if (stock.offer, shapes) not in self._rooms:
            board, templates = _board(stock), stock.offer.templates
            key = (board.totals, tuple(templates), shapes)
            if key not in self._mixes:
                mixes = list(_mixes(board, kept, list(templates), []))
                if stock.chip.traits.twins and not kept:  # it may have to be split for its twin's sake alone
                    mixes += islice(_mixes(board, (), sorted(board.templates, key=board.costs.__getitem__), []), 1)
                self._mixes[key] = sorted(mixes, key=lambda mix: _preference(board, mix))
            best = {tally(templates.get(want.template, 0) for want in mix): mix for mix in reversed(self._mixes[key])}
            moves = {Move(Cost(cores=_preference(board, mix)[0]), devices): mix for devices, mix in best.items()}
            self._rooms[stock.offer, shapes] = self.kinds.number(moves, must_move=True), moves
        kind, moves = self._rooms[stock.offer, shapes]
        return Piece(kind, lambda move: [_change(stock, kept, moves[move])]) if moves else None

    def _split_chip(self, stock: Stock, stopped: Set[Workload]) -> Piece | None:
        if not stock.offer.templates:
            return None
        pairs = sorted(
            (_Slice(v.template, -1 if v.vgroup is None else v.vgroup, v.ai_cores, live.uses, price), v)
            for v, live in zip(stock.chip.vnpus or (), stock.devices, strict=False)
            for price in [self._price(stock, live, stopped)]
        )
        slices, vnpus = tuple(pair[0] for pair in pairs), [pair[1] for pair in pairs]
        if (stock.offer, slices) not in self._chips:
            moves = self._ways_to_make_room(stock, slices, vnpus)
            self._chips[stock.offer, slices] = self.kinds.number(moves), moves
        kind, moves = self._chips[stock.offer, slices]
        if not moves:
            return None
        return Piece(kind, lambda move: filter(None, [self._room(stock, [vnpus[index] for index in moves[move]])]))

    def _ways_to_make_room(self, stock: Stock, slices: Sequence[_Slice], vnpus: list[Vnpu]) -> dict[Move, list[int]]:
        """Each move, with the positions of the vNPUs that it keeps. Of equal vNPUs, those with the lowest ids stay."""
        runs = [list(run) for _slice, run in groupby(range(len(slices)), slices.__getitem__)]
        ways = [[run] if slices[run[0]].price == _LOCKED else [run[:n] for n in range(len(run) + 1)] for run in runs]
        rooms = {}
        for choice in product(*ways):
            kept = tuple(index for run in choice for index in run)
            room = self._room(stock, [vnpus[index] for index in kept])
            if room:
                rooms[kept] = room.kind
        moves = {}
        for kept, kind in rooms.items():
            gone = [index for index in range(len(slices)) if index not in kept]
            if all(rooms.get(tuple(sorted((*kept, spared)))) != kind for spared in gone):
                cost = Cost(sum(slices[index].price for index in gone), len(gone), chips=1)
                moves[Move(cost, tally(lost=(slices[index].uses for index in gone)), (kind,))] = list(kept)
        return moves

    def _giving_up(self, chips: Sequence[Stock], stopped: Set[Workload]) -> Cost | None:
        """The cost of giving up every device of these chips, if that is allowed."""
        prices = [self._price(each, live, stopped) for each in chips for live in each.devices]
        return None if _LOCKED in prices else Cost(sum(prices), len(prices), len(chips))

    def _card(self, card: Sequence[Stock], stopped: Set[Workload]) -> list[Piece]:
        split = [each for each in card if each.chip.vnpus]
        whole = [each for each in card if not each.chip.vnpus]
        others_split = _twins_split(card)
        moves: dict[Move, Sequence[Piece | Change]] = {}

        cost = self._giving_up(whole, stopped)
        if cost and all(others_split) and any(each.offer.templates for each in card):
            rooms = [self._room(each, ()) for each in whole]
            parts = list(filter(None, rooms + [self._split_chip(each, stopped) for each in split]))
            if parts and all(rooms):
                lost = tally(lost=(each.offer.whole for each in whole))
                moves[Move(cost, lost, tuple(part.kind for part in parts))] = parts

        cost = self._giving_up(split, stopped) if any(each.offer.whole for each in split) else None
        if cost and not any(others_split):
            devices = tally((each.offer.whole for each in split), (x.uses for each in split for x in each.devices))
            moves[Move(cost, devices)] = [_change(each, (), []) for each in split]
        elif moves and not whole:
            return parts  # nothing ties one chip to the other
        return [Piece(self.kinds.number(moves), moves.__getitem__)] if moves else []

    def _linked_cards(self, cards: Sequence[Sequence[Stock]], shared: Sequence[Workload]) -> list[Piece]:
        if not shared:
            return self._card(cards[0], frozenset())
        sizes = range(len(shared) + 1) if len(shared) <= _MOST_SHARED else (0, 1, len(shared))
        self.complete &= len(shared) <= _MOST_SHARED
        moves = {}
        for stopped in (frozenset(subset) for size in sizes for subset in combinations(shared, size)):
            parts = [piece for card in cards for piece in self._card(card, stopped)]
            moves[Move(Cost(stopped=len(stopped)), leaves=tuple(sorted(part.kind for part in parts)))] = parts
        return [Piece(self.kinds.number(moves), moves.__getitem__)]


def _twins_split(card: Sequence[Stock]) -> list[bool]:
    """For each other chip of the card, which takes no part, whether it is split."""
    chip, taking_part = card[0].chip, {each.chip.phy_id for each in card}
    twins = (twin for twin in card[0].host.node.chips if twin.traits.twins and twin.card_id == chip.card_id)
    return [bool(twin.vnpus) for twin in twins if twin.vnpus is not None and twin.phy_id not in taking_part]


def _linked(cards: Sequence[list[Stock]]) -> list[tuple[list[list[Stock]], list[Workload]]]:
    """The cards in sets that no workload spans, each with its workloads that hold several devices."""
    held = [[w for each in card for live in each.devices for w in sorted(live.workloads, key=str)] for card in cards]
    devices = Counter(workload for workloads in held for workload in workloads)
    sets: list[tuple[list[list[Stock]], list[Workload]]] = []
    for card, workloads in zip(cards, held, strict=False):
        members, shared = [card], [workload for workload in workloads if devices[workload] > 1]
        for other in [other for other in sets if not set(shared).isdisjoint(other[1])]:
            sets = [each for each in sets if each is not other]
            members, shared = other[0] + members, other[1] + shared
        sets.append((members, list(dict.fromkeys(shared))))
    return sets
