"""Fleets for the tests of reports, and readers of the files."""

import csv
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet import store
from ansible_collections.npufleet.ascend.plugins.plugin_utils._report.files import render_files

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


def saved_hosts(age=timedelta()):
    """The entries of SAVED, as if they had been read that long ago."""
    when = f"{datetime.now(UTC) - age:%Y-%m-%dT%H:%M:%SZ}"
    hosts = json.loads(SAVED.read_text())["hosts"]
    return {name: {**entry, "gathered_at": entry["facts"] and when} for name, entry in hosts.items()}


def many(count, healthy=None):
    """Entries that are copies of `healthy`, or of the saved hosts, with 3 in 100 that have a problem."""
    saved = saved_hosts()
    usual = [{**saved["infer1"], "facts": healthy}] if healthy else [saved["edge1"], saved["infer1"], saved["train1"]]
    problems = {17: saved["infer2"], 53: saved["train2"], 88: saved["edge2"]}
    return {f"npu{n}": problems.get((n + n // 100 * 37) % 100, usual[n % len(usual)]) for n in range(count)}


def render(folder, hosts, now=None):
    """Writes a fleet.json of these entries, and from it the other files of a report. Gives the page."""
    (folder / "fleet.json").write_text(json.dumps({"schema_version": 1, "hosts": hosts}))
    for name, text in render_files(store.load(folder / "fleet.json"), now or datetime.now(UTC)).items():
        (folder / name).write_bytes(text.encode())
    return folder / "fleet.html"


def sheet(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def series(text):
    """Each sample of Prometheus's text format, as name, labels and value."""
    found = []
    for line in text.split("\n")[:-1]:
        if not line.startswith("#"):
            name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups()
            pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels or "")
            found.append((name, {label: json.loads(quoted, strict=True) for label, quoted in pairs}, float(value)))
    return found
