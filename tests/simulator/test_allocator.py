"""What fits on a chip, and what the queries say about it."""

from __future__ import annotations

import json
from pathlib import Path

import pytest

from npusim import SimulatorError

MODELS = json.loads((Path(__file__).parents[1] / "data/templates.json").read_text())
MEDIA = ("vpc", "venc", "vdec", "jpegd", "jpege")


def refusal(node, *arguments, **options):
    with pytest.raises(SimulatorError) as caught:
        node.create_vnpu(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("layout", MODELS["310P-24G"]["documented_full_layouts"], ids="+".join)
def test_documented_310p_layouts_fit_in_either_order_and_fill_the_chip(make, layout):
    node = make("310p")
    for chip, order in enumerate((layout, layout[::-1])):
        for template in order:
            node.create_vnpu(chip, template)
        assert refusal(node, chip, "vir01") == -8001


@pytest.mark.parametrize(
    ("machine", "fitting", "extra"),
    [
        ("310p", ["vir04"], "vir04"),
        ("310p", ["vir02"] * 3, "vir02"),
        ("310p", ["vir01"] * 7, "vir01"),
        ("310p", ["vir04_4c_dvpp"], "vir01"),
        ("910-30core", ["vir16", "vir08", "vir04", "vir02"], "vir02"),
        ("910-32core", ["vir02"] * 16, "vir02"),
        ("910b4", ["vir10_4c_16g_m"], "vir05_1c_8g"),
        ("910b4", ["vir10_4c_16g_m", "vir10_3c_16g_nm"], "vir05_1c_8g"),
        ("910b4-1-old", ["vir10_3c_16g"], "vir10_3c_32g"),
        ("910b4-1", ["vir10_3c_32g"], "vir10_3c_16g"),
        ("910b2", ["vir12_3c_32g"], "vir03_1c_8g"),
        ("a3", ["vir12_3c_32g", "vir06_1c_16g", "vir06_1c_16g"], "vir06_1c_16g"),
    ],
)
def test_the_limits_of_a_chip(make, machine, fitting, extra):
    node = make(machine)
    assert [node.create_vnpu(0, template) for template in fitting] == list(range(100, 100 + len(fitting)))
    assert refusal(node, 0, extra) == -8001


@pytest.mark.parametrize("machine", ["a3-old", "950", "310"])
def test_hardware_that_cannot_be_split(make, machine):
    assert refusal(make(machine), 0, "vir12_3c_32g") == -8255


def test_two_vir01_share_a_vgroup(make):
    node = make("310p")
    for template in ("vir04", "vir02_1c", "vir01", "vir01"):
        node.create_vnpu(0, template)
    assert [vnpu["vgroup"] for vnpu in node.vnpus()] == [0, 1, 2, 2]


def test_lone_vir01_fragment_a_310p(make):
    node = make("310p")
    for vgroup in range(3):
        node.create_vnpu(0, "vir01", vgroup=vgroup)
    assert refusal(node, 0, "vir04_3c") == -8001
    assert refusal(node, 0, "vir02", vgroup=1) == -8001
    assert refusal(node, 0, "vir02", vgroup=4) == -8001
    node.destroy_vnpu(101)
    assert node.create_vnpu(0, "vir04_3c") == 101


def test_ids_follow_the_physical_id(make):
    node = make("310p-sparse")
    assert [node.create_vnpu(12, "vir01"), node.create_vnpu(2, "vir01", id=135)] == [292, 135]
    assert [refusal(node, 2, "vir01", id=id) for id in (0, 100, 135, 148)] == [-8001] * 4
    assert sorted(path.name for path in node.root.glob("dev/vdavinci*")) == ["vdavinci135", "vdavinci292"]


@pytest.mark.parametrize(
    ("machine", "model", "card", "memory_mb"),
    [
        ("310p", "310P-24G", 4, 21525),
        ("910b2", "910B2", 0, 61440),
        ("910b3", "910B3", 0, 61440),
        ("910b4", "910B4", 0, 28672),
    ],
)
def test_a_vnpu_reads_back_with_the_catalogs_resources(make, connect, machine, model, card, memory_mb):
    node = make(machine)
    client = connect(node)
    for name, template in MODELS[model]["templates"].items():
        node.create_vnpu(0, name)
        info = client.query((card, 0), "vdev", 100)[1]["query_info"]
        assert (info["computing"]["aic"], info["computing"]["device_aicpu"]) == (template["aicore"], template["aicpu"])
        assert [info["media"][unit] for unit in MEDIA] == [template.get(unit, 0) for unit in MEDIA]
        assert info["computing"]["memory_size"] == memory_mb * template["aicore"] // MODELS[model]["totals"]["aicore"]
        assert (info["status"], info["vfg_id"], info["base"]["vfg_id"]) == (0xFFFFFFFF, 0xFFFFFFFF, 0)
        node.destroy_vnpu(100)


def test_a_910b_gains_an_ai_cpu_while_it_is_split(make, connect):
    node = make("910b4")
    client = connect(node)

    def cpus():
        return [client.query((0, 0), what)[1]["computing"]["device_aicpu"] for what in ("free", "total")]

    assert cpus() == [6, 6]
    node.create_vnpu(0, "vir10_3c_16g")
    assert cpus() == [4, 7]
    node.destroy_vnpu(100)
    assert cpus() == [6, 6]


def test_a_910_reports_only_cores_and_nothing_in_smp_mode(make, connect):
    node = make("910-30core")
    node.create_vnpu(0, "vir08")
    client = connect(node)
    free = client.query((0, 0), "free")[1]
    assert (free["computing"]["aic"], free["computing"]["device_aicpu"], free["media"]["vpc"]) == (22, 0xFFFF, -1)
    node.configure(smp=True)
    assert (client.query((0, 0), "free")[0], client.create(0, 0, "vir02")) == (-8255, -8255)
