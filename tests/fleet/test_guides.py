"""Each guide's files are written and its commands run, as they stand on the page."""

import os
import re

import pytest

from support.cluster import HALF, QUARTER
from support.fleet import REPOSITORY
from support.modules import content
from support.table import outcomes, rows

GUIDES = REPOSITORY / "docs/guides"
HALVES = ["vir10_3c_16g"] * 2


class Guide:
    def __init__(self, fleet, page):
        self.fleet = fleet
        self.blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        fleet.env["PATH"] = os.pathsep.join([str(fleet.folder / "bin"), str(fleet.programs), fleet.env["PATH"]])

    def step(self, fails=False):
        """Follows the page to the end of its next block of commands, and gives their output."""
        self.fleet.write_inventory()
        while self.blocks[0][0] == "yaml":
            text = self.blocks.pop(0)[1]
            self.fleet.write(text.split()[1], text)  # its first line is a comment with its path
        return self.fleet.execute(["sh", "-ec", self.blocks.pop(0)[1]], fails)


@pytest.fixture
def guide(fleet, request):
    """The page that the test is named for, which it must follow to the end."""
    page = Guide(fleet, GUIDES / f"{request.node.name[len('test_') :].replace('_', '-')}.md")
    yield page
    assert page.blocks == []


def test_every_guide_has_its_test():
    assert all(f"test_{page.stem.replace('-', '_')}" in globals() for page in GUIDES.iterdir())


def test_adopt(fleet, guide):
    first, second = fleet.add("npu01", "910b4", 1), fleet.add("npu02", "310p", 1)
    first.create_vnpu(0, HALVES[0], id=107)
    second.create_vnpu(0, "vir01", id=103)
    second.boot_file.unlink()
    before = first.vnpus(), second.vnpus()

    guide.step()
    guide.step()
    assert (first.vnpus(), second.vnpus()) == before

    assert outcomes(guide.step()) == {"npu01": "changed", "npu02": "ok"}
    second.reboot()
    assert (content(first), content(second)) == (dict.fromkeys((100, 107), HALVES[0]), {103: "vir01"})


@pytest.mark.system
def test_kubernetes(cluster, guide):
    names = ["npu01", "npu02", "npu03"]
    for name in names:
        cluster.add(name, *HALVES)
        cluster.run_pod(name, 100)

    assert f"no longer offers {HALF}" in rows(guide.step())["npu01"].detail
    assert cluster.evicted == []

    output = guide.step()
    assert outcomes(output) == dict.fromkeys(names, "changed")
    assert output.count("(item=103)") == 3 and "SchedulingDisabled" not in output
    assert [cluster.offered(name) for name in names] == [{QUARTER: 4}] * 3


def test_lend_a_node(fleet, guide):
    fleet.vars["vnpu_layout"] = [{"split": 4}]
    other, lent = fleet.add("npu01", "910b4", 2), fleet.add("npu02", "910b4", 2)
    fleet.run("apply")
    before = content(lent)

    guide.step()
    assert (content(lent), content(other)) == ({}, before)

    guide.step()
    assert content(lent) == before and len(before) == 8


def test_driver_upgrade(fleet, guide):
    fleet.vars["vnpu_layout"] = [{"split": 2}]
    node = fleet.add("npu01", "910b4-1-old", 1)
    fleet.run("apply")
    assert list(content(node).values()) == HALVES

    guide.step()
    assert content(node) == {}
    boot_file = node.boot_file.read_bytes()
    node = type(node).create(node.root, "910b4-1", 1)
    node.boot_file.write_bytes(boot_file)
    node.reboot()

    assert outcomes(guide.step()) == {"npu01": "ok"}
    assert list(content(node).values()) == ["vir10_3c_32g"] * 2


def test_docker(fleet, guide):
    node = fleet.add("npu01", "310p", 1)
    # What the vendor's runtime does with these variables: it maps the device into a container.
    docker = f"""#!/bin/sh
    for word; do case $word in ASCEND_*=*) export "$word";; esac; done
    [ "$ASCEND_RUNTIME_OPTIONS" = VIRTUAL ] &&
    exec "{REPOSITORY}/native/simulator/npu-sim" workload start "{node.root}" "$ASCEND_VISIBLE_DEVICES" --kind mapped
    """
    fleet.write("bin/docker", docker).chmod(0o755)

    guide.step()
    guide.step()

    assert "vNPU 100 on chip 0 is in use" in fleet.run("apply", fails=True, vnpu_layout=[{"split": 1}])
    assert content(node) == {100: "vir04", 101: "vir02"}
