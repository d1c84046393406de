"""audit, and the files of report."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet import store
from support.modules import apply, snapshot
from support.samples import HOSTILE, SAVED, mixed
from support.table import failed_hosts, outcomes, rows


def saved_hosts(fleet):
    saved = json.loads((fleet.folder / "report/fleet.json").read_text())
    assert saved["schema_version"] == 1
    return saved["hosts"]


def contains(new, old):
    """Whether all that was stored is still there."""
    if isinstance(old, dict):
        return all(contains(new[key], value) for key, value in old.items())
    return new == old


def csv_rows(fleet):
    with (fleet.folder / "report/vnpus.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_audit_fails_on_each_kind_of_problem_and_changes_nothing(fleet):
    mixed(fleet)
    for name in ("unsaved", "shared"):
        fleet.add(name, "310p", 1, vnpu_layout=[{"vnpus": ["vir04"]}]).create_vnpu(0, "vir04")
    fleet.nodes["unsaved"].boot_file.unlink()
    fleet.nodes["shared"].start_process("ascend-device-plugin --config_file /device-config.yaml")
    fleet.add("lost", "310p", 2).set_chip(1, state="lost")
    fleet.add("web", "no-npu", vnpu_layout="quarters")
    fleet.add("both", "310p", 2, vnpu_layout="edge").set_chip(1, state="lost")
    apply(fleet.add("forgetful", "a3", 2, vnpu_layout="quarters"), [{"split": 4}])
    fleet.add("spare", "310p", 1)
    fleet.add("lent", "310p", 1, vnpu_layout=[{"split": 1}]).start_process("ascend-device-plugin --config_file /a.yaml")
    fleet.add("user", "310p", 1, vnpu_layout="edge").configure(caller="user")
    fleet.add("option", "310p", 1, vnpu_layout="edge", vnpu_persist="perhaps")
    fleet.add("short", "310p", 1, vnpu_layout="training", ascend_expect_chips=2)
    for name, first in (("pulled", []), ("excused", [{"chips": 1, "ignore": True}])):
        node = fleet.add(name, "310p", 2, vnpu_layout=[*first, {"vnpus": ["vir04"]}])
        node.create_vnpu(0, "vir04")
        node.create_vnpu(1, "vir04")
        node.set_chip(1, state="gone")
    before = [snapshot(node) for node in fleet.nodes.values()]
    fleet.nodes["forgetful"].clear_calls()

    output = fleet.run("audit", fails=True)

    problems = {"infer2": "drifted", "unsaved": "drifted", "train2": "sick", "lost": "sick"}
    problems.update(shared="other_manager", edge2="unreachable", lent="other_manager", user="permission")
    problems.update(both="sick", option="invalid_option", short="chip_unavailable", pulled="chip_unavailable")
    assert outcomes(output) == {**dict.fromkeys(fleet.nodes, "ok"), "spare": "no layout", **problems}
    assert failed_hosts(output) == set(problems)
    assert "run prepare" in rows(output)["forgetful"].detail
    assert "+1 vir02, +1 vir04" in rows(output)["both"].detail
    assert "/etc/vnpu.cfg" in rows(output)["unsaved"].detail and "multi-bit ECC" in rows(output)["train2"].detail
    assert [snapshot(node) for node in fleet.nodes.values()] == before
    assert all(node.changing_calls() == [] for node in fleet.nodes.values())
    assert not (fleet.folder / "report").exists()

    assert outcomes(fleet.run("audit", "--limit", "edge1")) == {"edge1": "ok"}


def test_a_sick_chip_does_not_hide_one_that_is_missing(fleet):
    node = fleet.add("npu1", "910b4", 3, vnpu_layout=[{"split": 1}], ascend_expect_chips=3)
    node.unplug(1)
    node.set_chip(2, health=1)
    detail = rows(fleet.run("audit", fails=True))["npu1"].detail
    assert "chip 2: health minor" in detail and "should have 3 chips" in detail


def test_a_report_is_merged_into_that_of_the_first_release(fleet):
    fleet.write("report/fleet.json", SAVED.read_text())
    old = saved_hosts(fleet)
    fleet.add("edge1", "310p", 1, vnpu_layout=[{"split": 2}]).create_vnpu(0, "vir02")
    fleet.add_unreachable("infer1")

    assert outcomes(fleet.run("report", "--limit", "edge1")) == {"edge1": "drifted"}

    merged = saved_hosts(fleet)
    assert all(contains(merged[name], entry) for name, entry in old.items() if name != "edge1")
    assert merged["edge1"]["gathered_at"] != old["edge1"]["gathered_at"]
    listed = csv_rows(fleet)
    assert [row["host"] for row in listed] == ["edge1"] + ["infer1"] * 12
    expected = {"id": "100", "template": "vir02", "device": "/dev/vdavinci100", "in_use": "false", "saved": "true"}
    assert expected.items() <= listed[0].items()

    assert [name for name, entry in merged.items() if entry["in_inventory"]] == ["edge1", "infer1"]

    fleet.run("report", fails=True, report_prune=True)

    merged = saved_hosts(fleet)
    assert list(merged) == ["edge1", "infer1"]
    assert merged["infer1"]["status"] == "unreachable"
    assert "Connection refused" in merged["infer1"]["findings"][0]["text"]
    assert contains(merged["infer1"], {key: old["infer1"][key] for key in ("facts", "gathered_at")})


@pytest.mark.slow
def test_runs_at_once_lose_no_host_and_the_files_keep_their_mode(fleet):
    path = fleet.write("report/fleet.json", SAVED.read_text())
    path.chmod(0o600)
    old, names = saved_hosts(fleet), [f"new{number}" for number in range(4)]
    for name in names:
        fleet.add(name, "310p", 1)
    commands = [fleet.command("report", "--limit", name) for name in names]

    with ThreadPoolExecutor(len(commands)) as pool:
        outputs = list(pool.map(fleet.execute, commands))

    assert saved_hosts(fleet).keys() == {*old, *names}
    assert path.stat().st_mode & 0o777 == 0o600
    assert all("Not in inventory, so kept" in output for output in outputs)


@pytest.mark.slow
def test_text_from_nodes_and_inventory_stays_text(fleet):
    name, layout = '=SUM(1)"<b>', "@<i>,\"'"
    node = fleet.add(name, "310p", 1, vnpu_layouts={layout: [{"vnpus": ["vir04"]}]}, vnpu_layout=layout)
    node.create_vnpu(0, "vir04")
    node.set_chip(0, health=2, error_codes=[1])
    node.configure(error_texts={1: HOSTILE})

    assert HOSTILE in rows(fleet.run("report"))[name].detail
    assert HOSTILE in saved_hosts(fleet)[name]["findings"][0]["text"]
    assert [(row["host"], row["layout"]) for row in csv_rows(fleet)] == [(f"'{name}", f"'{layout}")]
    page = (fleet.folder / "report/fleet.html").read_text(encoding="utf-8")
    assert not [markup for markup in ("<img", "<i>", '"<b>', "<script>document") if markup in page]

    failure = fleet.run("audit", fails=True).partition("Fail the hosts that have a problem")[2]
    assert "{{ 6 * 7 }} {% if %}" in failure


def test_a_file_that_is_not_a_report_is_left_as_it_is(fleet):
    fleet.add("npu1", "310p", 1)
    path = fleet.write("report/fleet.json", '{"ships": 3}')
    assert "was not written by the report playbook" in fleet.run("report", fails=True)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], '{"ships": 3}')


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema_version": 1', '"schema_version": 2', "has schema_version 2, and this release reads 1"),
        ('"hosts": {', '"hosts": ', "is not JSON"),
        ('"status"', '"state"', "is damaged"),
        ('"phy_id"', '"id"', "is damaged"),
        ('"schema_version": 1', '"schema_version": "1"', 'has schema_version "1"'),
        ('"count": 0', '"count": null', "count is null, not a whole number"),
        ('"id": 100', '"id": 100.0', "id is 100.0, not a whole number"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "fleet.json").write_text(SAVED.read_text().replace(old, new))
    with pytest.raises(AscendError, match=message):
        store.load(tmp_path / "fleet.json")
