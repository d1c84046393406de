"""Pods evicted by `rollout_evict: affected`, against a full drain.

Each node has eight chips, each whole or filled with random vNPUs, and a pod on every device. It has no other pods,
which only a full drain would evict. One or two of its chips get another random layout.
"""

import itertools
import random

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.catalog import kubernetes_resource
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Impact
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.review import Review
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.objects import Container, Pod
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.selection import Selection
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.settings import ClusterSettings, Evict
from support import planning

MODELS = ("310P-24G", "910-32core-32G", "910B3", "910B4")
CHIPS = 8


def _full_layouts(model):
    names = planning.MODELS[model]["templates"]
    layouts = planning.legal_layouts(model)
    return [mix for mix in layouts if not mix or not any(planning.fits(model, [*mix, name]) for name in names)]


def _plan(node, layouts):
    rules = [{"chips": phy_id, **({"vnpus": list(mix)} if mix else {"split": 1})} for phy_id, mix in layouts.items()]
    return plan_layout(node, parse_layout(rules))


def _full_node(model, layouts, crashing, chance):
    """A node and its pods. The share `crashing` of them hold nothing that the node could see."""
    empty = planning.node_with(model)
    chips = tuple(empty.chips[0]._replace(phy_id=phy_id, card_id=phy_id) for phy_id in layouts)
    built, pods = [], []
    for each in _plan(empty._replace(chips=chips), layouts).chips:
        holders = []
        for vnpu in each.after or [None]:
            name, resource = str(len(pods)), kubernetes_resource(each.chip.family, vnpu and vnpu.template)
            pods.append(Pod("default", name, name, "npu", (Container({name}, {resource}),), "ReplicaSet"))
            if chance.random() >= crashing:
                holders.append({"phy_id": each.chip.phy_id, "vnpu_id": vnpu and vnpu.id, "container": name})
        held = {holder["vnpu_id"] for holder in holders}
        vnpus = tuple(vnpu._replace(in_use=vnpu.id in held) for vnpu in each.after)
        built.append(each.chip._replace(vnpus=vnpus, holders=holders))
    return empty._replace(chips=tuple(built)), pods


def _evicted(changes, counts, crashing):
    chance, totals = random.Random(0), dict.fromkeys((Evict.AFFECTED, Evict.NODE), 0)
    full = {model: _full_layouts(model) for model in MODELS}
    for model in itertools.islice(itertools.cycle(MODELS), changes):
        layouts = dict(enumerate(chance.choices(full[model], k=CHIPS)))
        node, pods = _full_node(model, layouts, crashing, chance)
        for phy_id in chance.sample(range(CHIPS), chance.choice(counts)):
            layouts[phy_id] = chance.choice([mix for mix in full[model] if mix != layouts[phy_id]])
        plan = _plan(node, layouts)
        assert plan.impact is Impact.DISRUPTIVE
        for evict in totals:
            totals[evict] += len(Selection(ClusterSettings("npu", evict=evict), pods, Review(plan).as_result()).pods())
    return totals[Evict.AFFECTED], totals[Evict.NODE]


def rows(scratch, smoke):
    changes = 8 if smoke else 1000
    cases = (
        ("one of eight chips changes", [1], 0),
        ("two of eight chips change", [2], 0),
        ("one or two change", [1, 2], 0),
        ("one or two change, and one pod in ten is crashing", [1, 2], 0.1),
    )
    for case, counts, crashing in cases:
        affected, drained = _evicted(changes, counts, crashing)
        figures = f"{drained} pods against {affected}, over {changes} changes"
        yield f"pods evicted by a full drain over ours; {case}", drained / affected, figures
