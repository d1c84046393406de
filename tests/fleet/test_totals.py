"""Every total on the page, in the sheets and in the metrics, against a plain count of fleet.json."""

import copy
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.browser import Browser
from support.samples import HOSTILE, render, saved_hosts, series, sheet

NOW = datetime(2027, 3, 1, tzinfo=UTC)
FACTS = [entry["facts"] for entry in saved_hosts().values() if entry["facts"]]
STATES = ("usable", "held", "unavailable")
KINDS = ["drifted", "unfinished", "does_not_fit"]


@st.composite
def chips(draw, phy_id):
    chip = copy.deepcopy(draw(st.sampled_from([chip for facts in FACTS for chip in facts["chips"]])))
    chip.update(phy_id=phy_id, health=draw(st.sampled_from(["ok", "ok", "ok", None, "minor", "critical"])))
    held = draw(st.sets(st.sampled_from([None, *(vnpu["id"] for vnpu in chip["vnpus"])]), max_size=2))
    holder = {"phy_id": phy_id, "pid": 4242, "command": HOSTILE, "container": None, "signs": ["context"]}
    chip["holders"] = [{**holder, "vnpu_id": each} for each in sorted(held, key=str)]
    for vnpu in chip["vnpus"]:
        vnpu["in_use"] = vnpu["id"] in held
    odd = [
        {"model": 'a"b\\c\nd'},
        {"vnpus": None, "partitionable": False},
        {"vnpus": None, "partitionable": None, "model": None, "errors": ["no answer"]},
    ]
    return {**chip, **draw(st.sampled_from([{}, {}, {}, *odd]))}


@st.composite
def entries(draw):
    def findings(kinds):
        return [{"kind": kind, "text": HOSTILE} for kind in kinds]

    listed = [draw(chips(phy_id)) for phy_id in range(draw(st.integers(0, 3)))]
    lost = {**FACTS[0]["lost_chips"], "count": draw(st.sampled_from([0, 0, 1, 2]))}
    lost["phy_ids"] = [6, 7][: lost["count"]] if draw(st.booleans()) else []
    kinds = draw(st.lists(st.sampled_from(KINDS), max_size=3))
    if lost["count"] or any(chip["errors"] or chip["health"] not in ("ok", None) for chip in listed):
        kinds.insert(0, "sick")
    drifted = [chip for chip in listed if "drifted" in kinds and draw(st.booleans())]
    new = [{"id": 100, "template": "vir02", "vgroup": 0}]
    age = timedelta(hours=draw(st.sampled_from([0, 0, 24, 25, 2000])))
    entry = {
        "gathered_at": f"{NOW - age:%Y-%m-%dT%H:%M:%SZ}",
        "layout": "-",
        "status": kinds[0] if kinds else draw(st.sampled_from(["ok", "no layout"])),
        "findings": findings(kinds),
        "drifted_chips": [chip["phy_id"] for chip in drifted],
        "plan": [{"phy_id": c["phy_id"], "kept": [], "created": new, "destroyed": c["vnpus"] or []} for c in drifted],
        "facts": {**FACTS[0], "chips": listed, "lost_chips": lost},
    }
    failure = draw(st.sampled_from([None, None, None, "unreachable", "failed"]))
    if failure:
        entry.update(status=failure, findings=findings([failure]), last_findings=entry["findings"])
        if draw(st.booleans()):
            entry.update(gathered_at=None, facts=None, drifted_chips=[], plan=[], last_findings=[])
    return entry


FLEETS = st.dictionaries(st.sampled_from(["a1", "a10", "a2", 'b"\\', "b\n", "节点"]), entries(), max_size=4)


def is_old(entry):
    return bool(entry["facts"]) and entry["gathered_at"] < f"{NOW - timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"


def count(hosts):
    """Devices by host, model, template and state; and chips by host, model, health, shape and drift."""
    devices, found = Counter(), Counter()
    for name, entry in hosts.items():
        facts = entry["facts"] or {"chips": [], "lost_chips": {"count": 0}}
        found[name, "unknown", "lost", None, False] += facts["lost_chips"]["count"]
        for chip in facts["chips"]:
            model, unreadable = chip["model"] or "unknown", chip["partitionable"] is None
            health = "unreadable" if unreadable and chip["health"] in ("ok", None) else chip["health"] or "unknown"
            shape = None if unreadable else "split" if chip["vnpus"] else "whole"
            found[name, model, health, shape, chip["phy_id"] in entry["drifted_chips"]] += 1
            out = health not in ("ok", "unknown") or entry["status"] in ("unreachable", "failed") or is_old(entry)
            loose = any(holder["vnpu_id"] is None for holder in chip["holders"])
            whole = [] if unreadable else [{"template": None, "in_use": bool(chip["holders"])}]
            for each in chip["vnpus"] or whole:
                state = "unavailable" if out else "held" if loose or each["in_use"] else "usable"
                devices[name, model, each["template"], state] += 1
    return devices, +found


@given(FLEETS)
@settings(max_examples=80)
def test_the_sheets_and_the_metrics_agree_with_fleet_json(hosts):
    with tempfile.TemporaryDirectory() as folder:
        page = render(Path(folder), hosts, NOW)
        vnpu_rows, chip_rows = sheet(page.with_name("vnpus.csv")), sheet(page.with_name("chips.csv"))
        samples = series(page.with_name("fleet.prom").read_text(encoding="utf-8"))
    devices, found = count(hosts)

    def metric(name, *labels):
        return {tuple(map(has.get, labels)): value for each, has, value in samples if each == name and value}

    vnpus = {key: number for key, number in devices.items() if key[2]}
    assert Counter((row["host"], row["model"], row["template"], row["state"]) for row in vnpu_rows) == vnpus
    shapes = {"true": "whole", "false": "split", "": None}
    rows = [(r["host"], r["model"], r["health"], shapes[r["whole"]], r["drifted"] == "true") for r in chip_rows]
    assert Counter(rows) == found
    assert sum(int(row["vnpus"] or 0) for row in chip_rows) == len(vnpu_rows)
    by_chip = Counter((row["host"], state) for row in chip_rows for state in STATES for _ in range(int(row[state])))
    assert by_chip == Counter((key[0], key[3]) for key in devices.elements())

    assert len({(name, *labels.items()) for name, labels, _value in samples}) == len(samples)
    assert not [labels for _name, labels, _value in samples if {"4242", HOSTILE} & set(labels.values())]
    place = ("host", "model", "template", "state")
    assert {**metric("npufleet_vnpus", *place), **metric("npufleet_whole_chips", *place)} == devices
    assert metric("npufleet_chips", "host", "model", "health") == Counter(key[:3] for key in found.elements())
    assert metric("npufleet_drifted_chips", "host") == Counter(key[:1] for key in found.elements() if key[4])
    assert metric("npufleet_host_findings", "host", "kind") == Counter(
        (name, finding["kind"]) for name, entry in hosts.items() for finding in entry["findings"]
    )
    assert metric("npufleet_planned_vnpus", "host", "template", "action") == Counter(
        (name, vnpu["template"], action)
        for name, entry in hosts.items()
        for chip in entry["plan"]
        for action, part in (("create", "created"), ("destroy", "destroyed"))
        for vnpu in chip[part]
    )
    assert metric("npufleet_host_up", "host") == {
        (name,): 1 for name, entry in hosts.items() if entry["status"] not in ("unreachable", "failed")
    }
    assert metric("npufleet_host_read_timestamp_seconds", "host") == {
        (name,): datetime.strptime(entry["gathered_at"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
        for name, entry in hosts.items()
        if entry["facts"]
    }


def expected_totals(hosts):
    """By table, row and column; and the hosts of each badge that is not about the past."""
    devices, found = count(hosts)
    totals = Counter()
    for _name, model, template, state in devices.elements():
        table, row = ("vnpus", f"{model} {template}") if template else ("whole", model)
        totals.update((table, each, column) for each in (row, "All") for column in ("Total", state.title()))
    for _name, model, health, shape, drifted in found.elements():
        columns = ["Chips", shape and shape.title(), health not in ("ok", "unknown") and "Sick or lost"]
        for row in ("lost" if health == "lost" else model, "All"):
            totals.update(("chips", row, column) for column in [*columns, drifted and "Drifted"] if column)
    for entry in hosts.values():
        kinds = {finding["kind"] for finding in entry["findings"]} | {entry["status"]}
        totals.update(("hosts", kind, "") for kind in (kinds - {"ok"} | {"old"} if is_old(entry) else kinds))
    return {(table, " ".join(row.split()), column): number for (table, row, column), number in totals.items()}


def shown_totals(browser):
    totals = {}
    for table, names in (("vnpus", 2), ("whole", 1), ("chips", 1)):
        head, *rows = browser.rows(f"#{table} tr") or [[]]
        columns = head[names:]
        for row in rows:
            name, numbers = " ".join(row[: -len(columns)]), map(int, row[-len(columns) :])
            totals.update(
                {(table, name, column): number for column, number in zip(columns, numbers, strict=True) if number}
            )
    badges = (badge.split(" ", 2) for badge in browser.texts("#badges a"))
    return {**totals, **{("hosts", kind, ""): int(n) for _mark, n, kind in badges if not kind.startswith("was ")}}


@pytest.mark.system
def test_the_page_agrees_with_fleet_json_whatever_the_filter(tmp_path):
    @given(FLEETS)
    @settings(max_examples=30)
    def check(hosts):
        browser.open(render(tmp_path, hosts, NOW))
        assert shown_totals(browser) == expected_totals(hosts)
        for name in hosts.keys() & {"a1", "节点"}:
            assert browser.filter(name) == [name]
            assert shown_totals(browser) == expected_totals({name: hosts[name]})
            devices = Counter((not key[2], key[3]) for key in count({name: hosts[name]})[0].elements())
            assert browser.texts(".supply") == [
                f"{label}: " + ", ".join(f"{devices[whole, state]} {state}" for state in STATES)
                for whole, label in ((False, "vNPUs"), (True, "Whole chips"))
                if any(devices[whole, state] for state in STATES)
            ]
        assert browser.errors() == []

    with Browser() as browser:
        check()


def test_the_sheets_name_holders_and_list_hosts_that_have_only_whole_chips(tmp_path):
    render(tmp_path, saved_hosts())
    first, *_others = sheet(tmp_path / "vnpus.csv")
    assert ",".join(first) == (
        "host,layout,phy_id,model,pci_address,id,template,vgroup,ai_cores,memory_mb,device,in_use,saved,"
        "kubernetes_resource,gathered_at,state,holder"
    )
    holder = "pid 4000 (python3 serve.py) in container b090147020e0"
    assert (first["id"], first["memory_mb"], first["holder"]) == ("100", "10762", holder)
    rows = [row for row in sheet(tmp_path / "chips.csv") if row["host"] == "train2"]
    assert [(row["phy_id"], row["memory_mb"], row["holder"], row["problem"]) for row in rows] == [
        ("0", "65536", holder, ""),
        ("1", "65536", "", ""),
        ("2", "65536", "", "health major, 0x80E01801 multi-bit ECC error"),
    ]


def test_an_excused_card_is_not_lost_and_a_chip_that_we_may_not_read_is_not_sick(tmp_path):
    good = saved_hosts()["train1"]
    short = {**good, "facts": {**good["facts"], "lost_chips": {**good["facts"]["lost_chips"], "count": 1}}}
    chip = {**good["facts"]["chips"][0], "health": None, "vnpus": None, "partitionable": None, "errors": ["denied"]}

    def having(kind, entry):
        return {**entry, "status": kind, "findings": [{"kind": kind, "text": "why"}]}

    denied = having("permission", {**good, "facts": {**good["facts"], "chips": [chip]}})
    render(tmp_path, {"excused": short, "missed": having("chip_unavailable", short), "denied": denied})
    assert Counter((row["host"], row["health"]) for row in sheet(tmp_path / "chips.csv")) == {
        ("excused", "ok"): 3,
        ("missed", "ok"): 3,
        ("missed", "lost"): 1,
        ("denied", "unknown"): 1,
    }


def test_a_host_without_a_layout_has_an_empty_cell_only_in_the_sheet_of_chips(tmp_path):
    render(tmp_path, {"a": {**saved_hosts()["infer1"], "layout": "-"}})
    assert [sheet(tmp_path / name)[0]["layout"] for name in ("chips.csv", "vnpus.csv")] == ["", "'-"]
