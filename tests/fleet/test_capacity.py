"""From demand to nodes that meet it, through the real playbooks."""

import pytest

from support.modules import content
from support.saved_fleets import chip_facts, entry, save
from support.table import outcomes

HALF, QUARTER = "vir10_3c_16g", "vir05_1c_8g"


def files(fleet):
    paths = (path for path in (fleet.folder / "inventory/host_vars").rglob("*") if path.is_file())
    return {path: (path.read_text(), path.stat().st_ino) for path in paths}


@pytest.mark.slow
def test_capacity(fleet, guide):
    """The guide, on a fleet where every host has workloads."""
    first, second = (fleet.add(name, "910b3", 8) for name in ("train1", "train2"))
    third, fourth = (fleet.add(name, "910b4", 8, vnpu_layout=[{"split": 4}]) for name in ("infer1", "infer2"))
    edge = fleet.add("edge", "300i-duo", 2)
    for node in (third, fourth):
        for phy_id in range(8):
            for _vnpu in range(4):
                node.create_vnpu(phy_id, QUARTER)
    held = {first: [0, 1, 2], second: [7], third: [100, 117], fourth: [100, 101, 102, 116], edge: [0]}
    for node, devices in held.items():
        for device in devices:
            node.start_workload(device)
    fleet.write("inventory/host_vars/infer1/main.yml", "rack: 4\n")

    assert "910B4  vir05_1c_8g  5         7168       64     6     58" in guide.step()
    assert len(files(fleet)) == 1

    # Four 910B3s give four slices each; each further slice costs two vNPUs on a 910B4.
    assert "gives up 52 idle devices and changes 16 chips" in guide.step()
    written = files(fleet)
    assert fleet.folder / "inventory/host_vars/infer1/vnpu.yml" in written
    assert not (fleet.folder / "inventory/host_vars/edge.yml").exists()

    guide.step()

    vnpus = [template for node in held for template in content(node).values()]
    assert (vnpus.count("vir05_1c_16g"), vnpus.count(HALF)) == (16, 24)
    split = [{(vnpu_id - 100) // 16 for vnpu_id in content(node)} for node in (first, second)]
    assert len(split[0]) + len(split[1]) == 4
    assert split[0].isdisjoint(held[first]) and split[1].isdisjoint(held[second])
    assert all(content(node)[device] == QUARTER for node in (third, fourth) for device in held[node])

    output = guide.step()
    assert "The demand is met as the fleet stands" in output
    assert set(outcomes(output).values()) == {"ok"}
    assert files(fleet) == written


def test_the_role_takes_a_plays_demand_and_a_shortfall_fails_the_run(fleet):
    for name in ("a", "b"):
        fleet.add_unreachable(name)
    hosts = {"a": entry([chip_facts("910b4", 0)]), "b": entry([chip_facts("910b4", 0, held=[0])])}
    save(fleet.folder / "report/fleet.json", hosts)
    wanted = [{"count": "{{ halves }}", "template": HALF, "group": "ascend"}]
    play = {"hosts": "ascend", "gather_facts": False, "roles": ["npufleet.ascend.capacity"]}
    fleet.write("own.yml", [{**play, "vars": {"capacity_wanted": wanted}}])

    output = fleet.run("own.yml", fails=True, halves=3)

    assert "does_not_fit: Only 2 of the 3" in output
    assert "b     pid 4000 (python3 serve.py) in container 000000000000  chip 0" in output
    assert not (fleet.folder / "capacity").exists()
    output = fleet.run("own.yml", halves=2)
    assert outcomes(output) == {"a": "written", "b": "ok"}
    assert "This inventory does not read that folder" in output and "outranks" not in output
    assert (fleet.folder / "capacity/host_vars/a.yml").exists()


def test_a_rollout_in_the_same_run_refuses_the_hosts_that_got_a_file(fleet):
    node = fleet.add("a", "910b4", 1, vnpu_layout=[{"split": 1}])
    fleet.write(
        "own.yml", [{"import_playbook": f"npufleet.ascend.{name}"} for name in ("report", "capacity", "rollout")]
    )

    output = fleet.run(
        "own.yml", fails=True, capacity_dir="inventory", capacity_wanted=[{"count": 1, "template": HALF}]
    )

    assert "failed: invalid_option" in output and "Run the later steps as a new command" in output
    assert content(node) == {}
