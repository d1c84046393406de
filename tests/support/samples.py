"""Fleets for the tests of reports."""

import json
from pathlib import Path

# Written by the report playbook of the first release, from `mixed`. It is never to be regenerated.
SAVED = Path(__file__).parents[1] / "fleet/data/fleet-v1.json"
HOSTILE = "</li><script>document.title='ran'</script>\"><img src=x> {{ 6 * 7 }} {% if %} $nodes"


def mixed(fleet):
    """Six nodes that between them are used, idle, free, drifted, sick and unreachable."""
    fleet.vars["vnpu_layouts"] = {
        "quarters": [{"split": 4}],
        "edge": [{"vnpus": {"vir04": 1, "vir02": 1}}],
        "training": [{"split": 1}],
    }
    halves, quarters = ["vir10_3c_16g"] * 2, ["vir05_1c_8g"] * 4
    for name, machine, layout, chips, used in (
        ("edge1", "310p", "edge", [["vir04", "vir02"]] * 2, [100, 117]),
        ("infer1", "910b4", "quarters", [quarters] * 3, [100, 101, 103, 116, 134]),
        ("infer2", "910b4", "quarters", [quarters, halves, quarters], [102, 116]),
        ("train1", "910b2", "training", [[]] * 3, [0, 1]),
        ("train2", "910b2", "training", [[]] * 3, [0]),
    ):
        node = fleet.add(name, machine, len(chips), vnpu_layout=layout)
        for phy_id, templates in enumerate(chips):
            for template in templates:
                node.create_vnpu(phy_id, template)
        for device in used:
            node.start_workload(device)
    fleet.nodes["train2"].set_chip(2, health=2, error_codes=[0x80E01801])
    fleet.nodes["train2"].configure(error_texts={0x80E01801: "multi-bit ECC error"})
    fleet.add_unreachable("edge2", vnpu_layout="edge")


def many(count):
    """A fleet.json of copies of the saved hosts, with 3 in 100 that have a problem."""
    saved = json.loads(SAVED.read_text())
    problems = {17: "infer2", 53: "train2", 88: "edge2"}
    sources = (problems.get((n + n // 100 * 37) % 100, ("edge1", "infer1", "train1")[n % 3]) for n in range(count))
    return {**saved, "hosts": {f"npu{n}": saved["hosts"][source] for n, source in enumerate(sources)}}
