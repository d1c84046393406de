"""On fleets small enough to try every layout of every chip, capacity finds the best, and its refusals are true."""

import functools
import itertools
import random
import re
from collections import Counter

import pytest

from support.capacity import Planner, given_up
from support.planning import MODELS, cores
from support.saved_fleets import MACHINES, chip_facts, entry, layouts, random_chip, vnpu_memory

# No size lies between a vNPU's memory and our estimate of it.
SIZES = [{"min_memory_mb": size} for size in (2000, 4500, 9000, 13000)] + [{"min_ai_cores": n} for n in (1, 2, 4, 6)]


def table(machine):
    return MACHINES[machine].table


class Case:
    def __init__(self, seed):
        rng = random.Random(seed)
        kinds = rng.choice([["310p"], ["duo"], ["310p", "duo"], ["910b3", "910b4"], ["duo", "910b4"], ["910"]])
        self.machines = {f"n{number}": rng.choice(kinds) for number in range(rng.randint(1, 3))}
        self.chips = {
            host: [chip_facts(machine, phy_id, *random_chip(rng, machine, 0.35)) for phy_id in range(2)]
            for host, machine in self.machines.items()
        }
        for chips in self.chips.values():
            for holder in (holder for chip in chips for holder in chip["holders"] if rng.random() < 0.3):
                holder["container"] = rng.choice(["job-a", "job-b"])
            if rng.random() < 0.15:
                chips[1]["health"] = "major"
        self.wanted = []
        for _entry in range(rng.randint(1, 3)):
            template = rng.choice(sorted(MODELS[table(rng.choice(list(self.machines.values())))]["templates"]))
            size = rng.choice(SIZES[4:] if kinds == ["910"] else SIZES)
            what = rng.choice([{"template": template}, {"template": template}, size, size, {"whole": True}])
            where = {"group": "first"} if rng.random() < 0.2 else {}
            self.wanted.append({"count": rng.randint(1, 2 if "whole" in what else 4), **what, **where})

    def suits(self, host, template):
        """The entries that a vNPU, or with None a whole chip, counts for."""
        machine = self.machines[host]

        def counts(want):
            if ("group" in want and host != "n0") or ("whole" in want) != (template is None):
                return False
            return template is None or (
                want.get("template", template) == template
                and cores(table(machine), template) >= want.get("min_ai_cores", 0)
                and (vnpu_memory(machine, template) or 0) >= want.get("min_memory_mb", 0)
            )

        return frozenset(index for index, want in enumerate(self.wanted) if counts(want))

    def reach(self, host, templates):
        """For each set of entries, how many of a chip's devices suit one of them."""
        suited = [self.suits(host, template) for template in templates or [None]]
        return tuple(sum(not each.isdisjoint(subset) for each in suited) for subset in self.subsets())

    def subsets(self):
        indexes = range(len(self.wanted))
        return [subset for size in indexes for subset in itertools.combinations(indexes, size + 1)]

    def needs(self):
        return tuple(sum(self.wanted[index]["count"] for index in subset) for subset in self.subsets())

    def unmet(self, reach):
        """By Hall's theorem."""
        return max(0, *(need - have for need, have in zip(self.needs(), reach, strict=True)))

    def chip_outcomes(self, host, chip):
        """The least cost of each (reach, workloads stopped, is split, is changed)."""
        machine, live = self.machines[host], chip["vnpus"]
        if chip["health"] != "ok":
            return {((0,) * len(self.needs()), frozenset(), bool(live), False): (0, 0, 0)}
        best = {}
        for kept in (kept for size in range(len(live) + 1) for kept in itertools.combinations(live, size)):
            gone = {vnpu["id"] for vnpu in live if vnpu not in kept}
            for new in layouts(machine):
                templates = [vnpu["template"] for vnpu in kept] + list(new)
                if tuple(sorted(templates)) in legal(machine) and vgroups_suffice(kept, new):
                    lost = gone if live or not new else {None}
                    stopped = frozenset(each["container"] for each in chip["holders"] if each["vnpu_id"] in lost)
                    key = self.reach(host, templates), stopped, bool(templates), bool(gone or new)
                    cost = len(lost), int(key[3]), sum(cores(table(machine), name) for name in new)
                    best[key] = min(cost, best.get(key, cost))
        return best

    def outcomes(self):
        """The least (workloads stopped, devices given up, chips changed, cores created) of each reach."""
        needs = self.needs()
        fleet = {((0,) * len(needs), False): (0, 0, 0, 0)}
        for host, chips in self.chips.items():
            own = {}
            for (a, a_cost), (b, b_cost) in itertools.product(*(self.chip_outcomes(host, c).items() for c in chips)):
                if self.machines[host] != "duo" or a[2] == b[2] or not (a[3] or b[3]):
                    cost = (len(a[1] | b[1]), *add(a_cost, b_cost))
                    key = tuple(map(min, add(a[0], b[0]), needs, strict=True)), bool(cost[0])
                    own[key] = min(cost, own.get(key, cost))
            joined = {}
            for (a, a_cost), (b, b_cost) in itertools.product(fleet.items(), own.items()):
                key, cost = (tuple(map(min, add(a[0], b[0]), needs, strict=True)), a[1] or b[1]), add(a_cost, b_cost)
                joined[key] = min(cost, joined.get(key, cost))
            fleet = joined
        return fleet


def add(first, second):
    return tuple(a + b for a, b in zip(first, second, strict=True))


@functools.cache
def legal(machine):
    return set(layouts(machine))


def vgroups_suffice(kept, new):
    """Two vir01 share a vGroup of two cores, and one alone takes it all."""
    if not new or not kept or kept[0]["vgroup"] is None:
        return True
    singles = Counter(vnpu["vgroup"] for vnpu in kept if vnpu["template"] == "vir01")
    unpaired = max(0, new.count("vir01") - list(singles.values()).count(1))
    others = [name for name in (*new, *(vnpu["template"] for vnpu in kept)) if name != "vir01"]
    return sum(cores("310P-24G", name) for name in others) + 2 * (len(singles) + (unpaired + 1) // 2) <= 8


@pytest.mark.parametrize("seed", range(80))
def test_the_answer_is_the_best_and_a_refusal_is_true(tmp_path, seed):
    case = Case(seed)
    planner = Planner(tmp_path, {host: entry(chips) for host, chips in case.chips.items()}, {"first": ["n0"]})
    outcomes = case.outcomes()
    best = min((cost for (reach, _stops), cost in outcomes.items() if not case.unmet(reach)), default=None)

    summary = planner.run(case.wanted)

    if best is None or best[0]:
        assert summary.error.reason == "does_not_fit"
        assert planner.written() == {}
        message = str(summary.error)
        if "could ever meet" in message:
            assert best is None
            return
        short = min(case.unmet(reach) for reach, stops in outcomes if not stops)
        assert int(re.match(r"Only (\d+)", message)[1]) == case.needs()[-1] - short
        assert ("too small" if best is None else f", {best[0]} workload") in message
        return
    assert summary.error is None
    plans, after = planner.plans(), planner.after()
    created = sum(vnpu.ai_cores for plan in plans.values() for vnpu in plan.created)
    assert (0, given_up(plans), len(plans), created) == best
    reaches = [
        case.reach(host, after.get((host, chip["phy_id"]), [vnpu["template"] for vnpu in chip["vnpus"]]))
        for host, chips in case.chips.items()
        for chip in chips
        if chip["health"] == "ok"
    ]
    assert case.unmet(tuple(map(sum, zip(*reaches, strict=True)))) == 0
    assert set(planner.written()) == {host for host, _phy_id in plans}
    planner.layouts = planner.written()
    assert not planner.run(case.wanted).changed
