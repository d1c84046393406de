"""The capacity playbook on saved facts of mixed fleets, and the devices that it gives up against first fit.

A host has eight chips of one of six kinds, 910s among them. Each chip has a random layout, and half of all devices are
held. Each entry asks for about 70% of the most that it could get, which is too much for the free room alone.
"""

import random
import re
import time
from collections import Counter

from benchmarks.timing import TimedFleet

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.fit import place
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import Want
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node, Vnpu
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.store import complete
from support.saved_fleets import mixed_fleet, save, vnpu_memory


def _demand(size):
    return [
        {"count": int(6.8 * size), "min_memory_mb": 14000, "family": "910B"},
        {"count": int(4.0 * size), "template": "vir02", "family": "310P"},
        {"count": int(2.1 * size), "min_ai_cores": 8, "family": "910"},
    ]


def _first_fit(machines, entries, wanted):
    """The devices given up, and those still lacking, by a planner that takes the chips in turn.

    It first fills all free room, which costs nothing. Then it clears each chip of the idle devices that do not count,
    if that makes room for one that does. It is let off the rule about a 300I Duo's twins.
    """
    chips = [
        (machines[name], chip)
        for name, entry in entries.items()
        for chip in Node.from_facts(complete(entry["facts"])).chips
    ]
    totals = Counter()
    for want in wanted:
        kinds = {machine: chip.board for machine, chip in chips if chip.family == want["family"]}
        counting = {
            machine: [
                name
                for name in sorted(board.templates, key=lambda name, board=board: board.costs[name][0])
                if want.get("template", name) == name
                and board.costs[name][0] >= want.get("min_ai_cores", 0)
                and (vnpu_memory(machine, name) or 0) >= want.get("min_memory_mb", 0)
            ]
            for machine, board in kinds.items()
        }
        states = [(chip, counting[machine], list(chip.vnpus)) for machine, chip in chips if machine in kinds]
        lacking = want["count"] - sum(vnpu.template in names for _chip, names, live in states for vnpu in live)
        for clear in (False, True):
            for chip, names, live in states:
                if lacking <= 0 or not (live or (clear and not chip.holders)):
                    continue
                kept = [vnpu for vnpu in live if not clear or vnpu.in_use or vnpu.template in names]
                new = []
                for name in names:
                    while len(new) < lacking and place(chip.board, kept, [*new, Want(name)]):
                        new = place(chip.board, kept, [*new, Want(name)])
                if new:
                    totals["given up"] += len(live) - len(kept) if live else 1
                    live[:] = kept + [Vnpu(0, n.template, n.vgroup, chip.board.costs[n.template][0]) for n in new]
                    lacking -= len(new)
        totals["lacking"] += max(0, lacking)
    return totals["given up"], totals["lacking"]


def rows(scratch, smoke):
    pinged = 2 if smoke else 20
    ping_a_node = TimedFleet(scratch, pinged).seconds("ping.yml") / pinged
    seconds = {}
    for size in (24, 48) if smoke else (1000, 10000):
        machines, entries = mixed_fleet(random.Random(0), size)
        fleet, wanted = TimedFleet(scratch, 0), _demand(size)
        fleet.host_vars = {name: {} for name in entries}
        fleet.vars = {"capacity_wanted": wanted}
        save(fleet.folder / "report/fleet.json", entries)
        start = time.perf_counter()
        output = fleet.run("capacity")
        seconds[size] = time.perf_counter() - start
        assert "not proven" not in output
        figures = f"{seconds[size]:.1f} s, against {ping_a_node * 1000:.0f} ms a node on {pinged} nodes"
        yield f"capacity over ping, {size:,} mixed nodes", seconds[size] / (ping_a_node * size), figures
        ours = int(re.search(r"gives up (\d+)", output)[1])
        theirs, lacking = _first_fit(machines, entries, wanted)
        figures = f"{ours} against {theirs}; first fit ends {lacking} short"
        yield f"devices given up by capacity over first fit, {size:,} nodes", ours / max(theirs, 1), figures
    (small, quick), (large, slow) = seconds.items()
    yield f"capacity's time a node at {large:,} over that at {small:,}", (slow / large) / (quick / small), ""
