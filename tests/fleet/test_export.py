"""export adopts a fleet, and takes nothing of the user's away."""

import fcntl

import pytest
import yaml

from support.modules import apply, snapshot
from support.samples import sheet
from support.table import failed_hosts, outcomes, rows


def test_export_then_apply_changes_no_vnpu(fleet):
    edge = fleet.add("edge", "310p", 2)
    edge.create_vnpu(0, "vir02", id=105, vgroup=3)
    edge.create_vnpu(0, "vir01", id=101, vgroup=1)
    edge.start_workload(105)
    fleet.add("half-split", "300i-duo", 2).create_vnpu(1, "vir04_3c_ndvpp")
    server = fleet.add("server", "910b4", 6)
    server.create_vnpu(3, "vir10_4c_16g_m", id=155)
    server.create_vnpu(3, "vir10_3c_16g_nm")
    server.set_chip(5, state="dead")
    fleet.add("old-names", "910b4-1-old", 1).create_vnpu(0, "vir10_3c_16g")
    unreadable = fleet.add("unreadable", "910b2", 2)
    unreadable.create_vnpu(1, "vir12_3c_32g")
    unreadable.set_fault("*", "error", chip=1)
    fleet.add("new", "950", 1)
    fleet.add("twin", "950", 1)
    fleet.add("web", "no-npu")
    before = {name: snapshot(node) for name, node in fleet.nodes.items()}

    output = fleet.run("export", export_dir="inventory")

    assert outcomes(output) == {**dict.fromkeys(fleet.nodes, "written"), "web": "left out"}
    assert len({row.layout for row in rows(output).values()}) == len(fleet.nodes) - 1
    assert rows(output)["twin"] == rows(output)["new"] and rows(output)["edge"].detail == "1 vir01, 1 vir02, 1 whole"
    layouts = {
        path.stem: yaml.safe_load(path.read_text())["vnpu_layout"]
        for path in fleet.folder.glob("inventory/host_vars/*")
    }
    assert layouts["edge"] == [
        {"chips": 1, "split": 1},
        {
            "chips": 0,
            "vnpus": [{"template": "vir01", "id": 101, "vgroup": 1}, {"template": "vir02", "id": 105, "vgroup": 3}],
        },
    ]
    assert {"chips": "0-2,4", "split": 1} in layouts["server"]
    assert {"chips": 1, "ignore": True} in layouts["unreadable"]

    assert outcomes(fleet.run("apply")) == {**dict.fromkeys(fleet.nodes, "ok"), "web": "left alone"}
    assert {name: snapshot(node) for name, node in fleet.nodes.items()} == before
    assert all(node.changing_calls() == [] for node in fleet.nodes.values())


@pytest.mark.slow
def test_export_replaces_only_what_it_wrote(fleet):
    for name in ("ours", "edited", "theirs", "folder", "../outside"):
        fleet.add(name, "310p", 1)
    assert outcomes(fleet.run("export", "--check", "--limit", "ours")) == {"ours": "would write"}
    assert not (fleet.folder / "export").exists()
    fleet.run("export", "--limit", "ours,edited")
    folder = fleet.folder / "export/host_vars"
    kept = [
        fleet.write(folder / "edited.yml", (folder / "edited.yml").read_text() + "rack: 4\n"),
        fleet.write(folder / "theirs.yml", "rack: 5\n"),
        fleet.write(folder / "folder/main.yml", "rack: 6\n"),
    ]
    before = [path.read_text() for path in kept]
    for node in fleet.nodes.values():
        node.create_vnpu(0, "vir04")
    fleet.add_unreachable("away")

    output = fleet.run("export", fails=True)

    refused = ["edited", "theirs", "../outside"]
    assert outcomes(output) == {
        "ours": "written",
        "folder": "written",
        "away": "unreachable",
        **dict.fromkeys(refused, "failed: refused"),
    }
    assert failed_hosts(output) == {*refused, "away"}
    assert "has been edited" in rows(output)["edited"].detail
    assert "vir04" in (folder / "ours.yml").read_text()
    assert [path.read_text() for path in kept] == before
    assert {path for path in folder.parent.rglob("*") if path.is_file()} == {
        *kept,
        folder / "ours.yml",
        folder / "folder/vnpu.yml",
    }


@pytest.mark.slow
def test_export_keeps_the_users_ignores_and_silences_no_missing_card(fleet):
    ignoring = [{"chips": 1, "ignore": True}, {"split": 1}]
    for name, layout in (("pulled", None), ("excused", ignoring), ("sick", ignoring)):
        node = fleet.add(name, "310p", 2, vnpu_layout=layout)
        node.create_vnpu(1, "vir04")
        node.set_chip(1, state="gone")
    fleet.nodes["sick"].set_chip(0, health=2)
    fleet.add("own", "310p", 2, ascend_expect_chips=3)
    fleet.write("inventory/host_vars/own/main.yml", {"vnpu_layout": ignoring})

    def written(name):
        return yaml.safe_load((fleet.folder / "inventory/host_vars" / name).read_text())

    output = fleet.run("export", export_dir="inventory")

    assert "This inventory reads that folder" in output
    assert "2 of the 3 chips" in rows(output)["own"].detail and "outranks" in rows(output)["own"].detail
    kept = {"vnpu_layout": [ignoring[0], {"chips": 0, "split": 1}]}
    assert written("own/vnpu.yml") == written("excused.yml") == kept
    assert written("pulled.yml") == {**kept, "ascend_report_missing": [1]}
    found = {"pulled": "chip_unavailable", "excused": "ok", "sick": "sick", "own": "chip_unavailable"}
    assert outcomes(fleet.run("report")) == found
    chips = sheet(fleet.folder / "report/chips.csv")
    assert [(row["host"], row["phy_id"]) for row in chips if row["health"] == "lost"] == [("pulled", "1")]

    assert set(outcomes(fleet.run("export", export_dir="inventory")).values()) == {"ok"}
    fleet.nodes["pulled"].set_chip(1, state="ok")
    fleet.run("export", "--limit", "pulled", export_dir="inventory")
    assert (
        "ascend_report_missing" not in written("pulled.yml") and ignoring[0] not in written("pulled.yml")["vnpu_layout"]
    )


@pytest.mark.slow
def test_later_steps_of_a_run_refuse_the_layout_that_ansible_still_has(fleet):
    node = fleet.add("a", "310p", 1, vnpu_layout=[{"split": 2}])
    fleet.write("own.yml", [{"import_playbook": f"npufleet.ascend.{name}"} for name in ("export", "apply")])

    output = fleet.run("own.yml", fails=True, export_dir="inventory")

    assert "invalid_option" in output and "Run the later steps as a new command" in output
    assert node.changing_calls() == []
    output = fleet.run("own.yml", export_dir="typo", vnpu_layout=[{"split": 1}])
    assert "does not read that folder" in output


@pytest.mark.slow
def test_a_node_is_not_pinned_in_the_middle_of_a_change(fleet):
    for name in ("booting", "locked", "unrestored"):
        apply(fleet.add(name, "910b4", 2), [{"split": 2}])
    fleet.nodes["booting"].reboot("running")
    fleet.nodes["booting"].continue_replay(1)
    fleet.nodes["unrestored"].reboot("none")

    with (fleet.nodes["locked"].root / "run/npufleet-ascend.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output = fleet.run("export", fails=True)
        fleet.run("report")

    assert outcomes(output) == {"booting": "failed: timeout", "locked": "failed: timeout", "unrestored": "written"}
    assert "4 more vNPUs that do not exist now" in rows(output)["unrestored"].detail
    assert outcomes(fleet.run("capacity")) == {
        **dict.fromkeys(["booting", "locked"], "left out: timeout"),
        "unrestored": "left alone",
    }
