"""Each guide's files are written and its commands run, as they stand on the page."""

import itertools
import re

import pytest

from support.fleet import REPOSITORY
from support.guides import GUIDES
from support.modules import apply, content
from support.table import outcomes, rows

pytestmark = pytest.mark.slow

HALVES = ["vir10_3c_16g"] * 2


def test_every_guide_has_its_test():
    tests = "".join(path.read_text() for path in (REPOSITORY / "tests").rglob("test_*.py"))
    tested = re.findall(r"^def test_(\w+)\([^)]*\bguide\b", tests, re.MULTILINE)
    assert sorted(tested) == sorted(page.stem.replace("-", "_") for page in GUIDES.iterdir())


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


def test_review_and_undo(fleet, guide):
    nodes = [fleet.add(name, "910b4", 1) for name in ("npu01", "npu02")]
    for node, vnpu_id in itertools.product(nodes, (100, 107)):
        node.create_vnpu(0, HALVES[0], id=vnpu_id)
    before = [content(node) for node in nodes]

    assert "| 910B4 | vir05_1c_8g | 0 | 8 | +8 |" in guide.step()
    assert outcomes(guide.step()) == {"npu01": "changed", "npu02": "changed"}
    assert [len(content(node)) for node in nodes] == [4, 4]

    assert "Inventory now differs from npu01, npu02" in guide.step()
    assert [content(node) for node in nodes] == before
    assert set(outcomes(guide.step()).values()) == {"ok"}


def test_day_and_night(fleet, guide):
    node = fleet.add("npu01", "910b4", 2)
    by_day = {vnpu["id"]: vnpu["template"] for vnpu in apply(node, [{"split": 4}])["vnpus"]}
    job = node.start_workload(117)

    assert outcomes(guide.step()) == {"npu01": "deferred"}
    assert list(content(node)) == [116, 117, 118, 119]
    node.stop_workload(job)
    assert (outcomes(guide.step()), content(node)) == ({"npu01": "changed"}, {})
    assert (outcomes(guide.step()), content(node)) == ({"npu01": "changed"}, by_day)

    (fleet.folder / "fleet").symlink_to(".")
    fleet.env["HOME"] = str(fleet.folder)
    fleet.execute(["sh", "-c", guide.blocks.pop()[1].split(maxsplit=5)[5]])
    assert rows((fleet.folder / "apply.log").read_text())["npu01"].layout in ("day", "night")
