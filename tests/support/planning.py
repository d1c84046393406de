"""Facts made up for the planner, and what fits by the measured tables rather than by our catalog."""

import functools
import itertools
import json
from pathlib import Path

from hypothesis import strategies as st

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.shapes import empty_facts

MODELS = json.loads((Path(__file__).parent.parent / "data/templates.json").read_text())
MACHINES = {"310p-sparse": "310P-24G", "300i-duo": "310P-24G", "910b4": "910B4"}
PICK = st.integers(0, 999)


def cores(model, template):
    return MODELS[model]["templates"][template]["aicore"]


def fits(model, templates):
    data = MODELS[model]
    return all(
        sum(data["templates"][name][key] for name in templates) <= total for key, total in data["totals"].items()
    )


@functools.cache
def legal_layouts(model):
    names = sorted(MODELS[model]["templates"])
    mixes = (
        mix
        for size in range(17 if len(names) < 5 else 9)
        for mix in itertools.combinations_with_replacement(names, size)
    )
    return [mix for mix in mixes if fits(model, mix)]


def pick(choices, number):
    return choices[number % len(choices)]


def layout_for(model, chips, numbers):
    """A rule for each chip, chosen by its number from PICK."""
    actions = [{"split": n % 4 + 1} if n < 300 else {"vnpus": list(pick(legal_layouts(model), n))} for n in numbers]
    return [{"chips": chip, **action} for chip, action in zip(chips, actions, strict=False)]


def devices(node):
    """What a workload can be given on a simulated node: its vNPUs and its whole chips."""
    vnpus = node.vnpus()
    whole = [chip["phy_id"] for chip in node.chips() if all(vnpu["phy_id"] != chip["phy_id"] for vnpu in vnpus)]
    return [vnpu["id"] for vnpu in vnpus] + whole


def node_with(model, vnpus=(), board_id=None, driver_version="26.0.rc1"):
    """One chip. Each vNPU is (template, vgroup, in use), and they take the ids from 100 up."""
    data = MODELS[model]
    chip = {
        "phy_id": 0,
        "card_id": 0,
        "family": data["family"].replace("910_93", "A3"),
        "model": model,
        "board_id": board_id or next(iter(data["board_ids"]), 100),
        "pci_address": "0000:01:00.0",
        "ai_cores": data["totals"]["aicore"] or 32,
        "partitionable": True,
        "errors": [],
        "holders": [],
        "vnpus": [
            {
                "id": 100 + slot,
                "template": name,
                "vgroup": vgroup,
                "ai_cores": cores(model, name),
                "in_use": in_use,
                "dynamic": False,
            }
            for slot, (name, vgroup, in_use) in enumerate(vnpus)
        ],
    }
    return Node.from_facts({**empty_facts("ready", []), "driver_version": driver_version, "chips": [chip]})


def plan_chip(node, **action):
    return plan_layout(node, parse_layout([action])).chips[0]


def built(model, layout, busy=()):
    """The node that applying `layout` to an empty chip leaves."""
    created = sorted(plan_chip(node_with(model), vnpus=list(layout)).created)
    return node_with(model, [(vnpu.template, vnpu.vgroup, vnpu.id in busy) for vnpu in created])
