"""Entries of fleet.json made up for the capacity planner, from the measured tables rather than from our catalog."""

import functools
import itertools
import json
from typing import NamedTuple

from support.planning import MODELS, cores, fits
from support.samples import SAVED

_SAVED = json.loads(SAVED.read_text())["hosts"]["edge1"]


class Machine(NamedTuple):
    table: str  # in data/templates.json
    model: str
    memory_mb: int
    shared_mb: int | None  # what its vNPUs report between them
    chips_a_card: int = 1


MACHINES = {
    "310p": Machine("310P-24G", "310P3", 21525, 21525),
    "duo": Machine("310P-48G", "310P3", 44280, 44280, 2),
    "910": Machine("910-32core-32G", "910A", 32768, None),
    "910b2": Machine("910B2", "910B2", 65536, 61440),
    "910b3": Machine("910B3", "910B3", 65536, 61440),
    "910b4": Machine("910B4", "910B4", 32768, 28672),
}


def vnpu_memory(machine, template):
    table, _model, _memory, shared, _chips = MACHINES[machine]
    return shared and shared * cores(table, template) // MODELS[table]["totals"]["aicore"]


@functools.cache
def layouts(machine):
    """Every mix of templates that fits an empty chip, the empty one first."""
    table = MACHINES[machine].table
    found = [()]
    for mix in found:
        later = (name for name in sorted(MODELS[table]["templates"]) if not mix or name >= mix[-1])
        found += [(*mix, name) for name in later if fits(table, (*mix, name))]
    return found


def _with_vgroups(machine, mix):
    if MODELS[MACHINES[machine].table]["family"] != "310P":
        return [(name, None) for name in mix]
    singles = mix.count("vir01")  # they sort first, and pair up
    groups = [index // 2 for index in range(singles)] + list(range((singles + 1) // 2, 8))
    return list(zip(mix, groups, strict=False))


def random_chip(rng, machine, held=0.5):
    """Its vNPUs as (template, vgroup), and which of its devices are held. Destroys have left gaps in some."""
    vnpus = [] if rng.random() < 0.25 else _with_vgroups(machine, rng.choice(layouts(machine)))
    vnpus = [vnpu for vnpu in vnpus if rng.random() < 0.85]
    return vnpus, [index for index in range(len(vnpus) or 1) if rng.random() < held]


def chip_facts(machine, phy_id, vnpus=(), held=(), **more):
    table, model, memory_mb, _shared, chips_a_card = MACHINES[machine]
    data, sample = MODELS[table], _SAVED["facts"]["chips"][0]
    ids = [100 + 16 * phy_id + slot for slot in range(len(vnpus))]
    return {
        **sample,
        "phy_id": phy_id,
        "card_id": phy_id // chips_a_card,
        "family": data["family"],
        "model": model,
        "board_id": next(iter(data["board_ids"]), 100),
        "pci_address": f"0000:{phy_id // chips_a_card + 1:02x}:00.0",
        "ai_cores": data["totals"]["aicore"],
        "memory_mb": memory_mb,
        "vnpus": [
            {
                **sample["vnpus"][0],
                "id": ids[slot],
                "phy_id": phy_id,
                "template": template,
                "vgroup": vgroup,
                "ai_cores": cores(table, template),
                "memory_mb": vnpu_memory(machine, template),
                "in_use": slot in held,
            }
            for slot, (template, vgroup) in enumerate(vnpus)
        ],
        "holders": [
            {
                **sample["holders"][0],
                "phy_id": phy_id,
                "vnpu_id": ids[slot] if ids else None,
                "pid": 4000 + 16 * phy_id + slot,
                "container": f"{16 * phy_id + slot:012x}",
            }
            for slot in held
        ],
        **more,
    }


def entry(chips, **facts):
    """As the report playbook of the first release saved it."""
    lines = [
        {key: vnpu[key] for key in ("phy_id", "id", "template", "vgroup")}
        for vnpu in itertools.chain.from_iterable(chip["vnpus"] or () for chip in chips)
    ]
    saved = _SAVED["facts"]
    return {**_SAVED, "facts": {**saved, "boot_file": {**saved["boot_file"], "lines": lines}, "chips": chips, **facts}}


def save(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schema_version": 1, "hosts": entries}))
    return path


def mixed_fleet(rng, size):
    """Each host's machine and entry. A host has eight chips, each with a layout of its own, and half is in use."""
    machines = dict(zip((f"npu{number:05}" for number in range(size)), itertools.cycle(MACHINES)))
    return machines, {
        name: entry([chip_facts(machine, phy_id, *random_chip(rng, machine)) for phy_id in range(8)])
        for name, machine in machines.items()
    }
