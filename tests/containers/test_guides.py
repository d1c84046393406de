"""The guides on containers and on replacing a card, as they stand on the page, and what the playbooks see of a spec."""

import sys

import pytest

from support.cdi import offered, spec_file
from support.fleet import REPOSITORY
from support.modules import apply, content
from support.restore import install, restore
from support.table import outcomes

pytestmark = pytest.mark.slow

# What an engine does with a CDI name, and the vendor's runtime with its variables: it maps a device into a container.
ENGINE = """
import json, pathlib, sys, yaml
sys.path.insert(0, {simulator!r})
from npusim import Node

node, words = Node({root!r}), sys.argv[1:]
if words[0] == "compose":
    words = ["--device", *yaml.safe_load(open("compose.yaml"))["services"]["model"]["devices"]]
if "--device" in words:
    spec = json.loads((node.root / "etc/cdi/npufleet-ascend.json").read_text())
    devices = {{spec["kind"] + "=" + each["name"]: each["containerEdits"] for each in spec["devices"]}}
    path = devices[words[words.index("--device") + 1]]["deviceNodes"][0]["hostPath"]
    vnpu_id = path.rpartition("vdavinci")[2]
else:
    assert "ASCEND_RUNTIME_OPTIONS=VIRTUAL" in words
    vnpu_id = dict(word.split("=") for word in words if "=" in word)["ASCEND_VISIBLE_DEVICES"]
node.start_workload(int(vnpu_id), "mapped")
"""


def test_containers(fleet, guide):
    node = fleet.add("npu01", "310p", 1)
    fleet.write("engine.py", ENGINE.format(simulator=str(REPOSITORY / "native/simulator"), root=str(node.root)))
    for name in ("docker", "podman"):
        fleet.write(f"bin/{name}", f'#!/bin/sh\nexec "{sys.executable}" engine.py "$@"\n').chmod(0o755)

    guide.step()
    node.reboot("none")
    restore(node)
    for _engines in range(3):
        guide.step()

    assert [workload["device"] for workload in node.workloads()] == [100, 101, 102, 100]
    assert apply(node, [{"split": 1}])["reason"] == "in_use"


def test_replace_a_card(fleet, guide):
    fleet.vars["vnpu_layout"] = [{"split": 4}]
    node = fleet.add("npu01", "910b4", 2)
    install(node)
    apply(node, fleet.vars["vnpu_layout"], cdi=True)
    before = content(node), offered(node)
    node.unplug(1)

    assert "chip 1" in guide.step(fails=True).lower()
    assert outcomes(guide.step()) == {"npu01": "changed"}
    assert offered(node) == before[1][:8]

    node.set_chip(1, state="ok")
    node.reboot("none")
    restore(node)
    assert outcomes(guide.step()) == {"npu01": "ok"}
    assert (content(node), offered(node)) == before


def test_a_new_card_of_another_model_gets_its_own_templates(make_node):
    node = make_node("910b4", chips=1)
    install(node)
    apply(node, [{"split": 4}], cdi=True)
    node.set_chip(0, board_id=0x32, chip_name="910B3", memory_mb=65536)
    node.reboot("none")
    assert "has no template vir05_1c_8g" in restore(node, fails=True)

    assert all(vnpu["saved"] for vnpu in apply(node, [{"split": 4}])["vnpus"])
    assert "100-vir05_1c_16g" in offered(node) and "vir05_1c_8g" not in node.boot_file.read_text()


def test_audit_sees_an_edited_spec(fleet):
    layout = fleet.vars["vnpu_layout"] = [{"split": 2}]
    for name in ("good", "edited"):
        node = fleet.add(name, "310p", 1)
        apply(node, layout, cdi=True)
    spec_file(node).write_text(spec_file(node).read_text().replace("vdavinci100", "vdavinci101"))
    output = fleet.run("audit", fails=True)
    assert outcomes(output)["good"] == "ok" and "is stale or was edited" in " ".join(output.split())
