"""Every key that a node module returns is in its RETURN, with its type."""

import importlib

import pytest
import yaml

from support.modules import COLLECTION, run

COMMON = ("changed", "failed", "msg", "warnings", "diff", "exception")
TYPES = {"str": str, "int": int, "float": float, "bool": bool, "dict": dict, "list": list, "raw": object}


def documentation(name):
    return yaml.safe_load(importlib.import_module(f"{COLLECTION}.plugins.modules.{name}").RETURN)


def checked_keys(values, documented, path=""):
    keys = set()
    for key, value in values.items():
        assert key in documented, f"{path}{key} is not in RETURN"
        entry = documented[key]
        assert value is None or isinstance(value, TYPES[entry["type"]]), f"{path}{key} is {value!r}"
        keys.add(f"{path}{key}")
        for each in value if isinstance(value, list) else [value]:
            if each is not None and "contains" in entry:
                keys |= checked_keys(each, entry["contains"], f"{path}{key}.")
    return keys


def all_keys(documented, path=""):
    below = (all_keys(entry.get("contains", {}), f"{path}{key}.") for key, entry in documented.items())
    return {f"{path}{key}" for key in documented}.union(*below)


def returned_keys(name, results):
    own = ({key: value for key, value in result.items() if key not in COMMON} for result in results)
    return set().union(*(checked_keys(values, documentation(name)) for values in own))


def test_the_facts_and_their_documentation_have_the_same_keys(make_node, tmp_path):
    busy = make_node("310p", health=1, error_codes=[5])
    run("capability_group", busy, chip=1, id=0, ai_cores=2)
    busy.start_workload(busy.create_vnpu(0, "vir02"))
    busy.start_process(["device-plugin", "-presetVirtualDevice=false"], "privileged")
    cann = busy.root / "usr/local/Ascend/cann-8.5.0/x86_64-linux"
    (cann / "data/platform_config").mkdir(parents=True)
    (cann / "ascend_toolkit_install.info").write_text("version=8.5.0\n")
    (cann / "data/platform_config/Ascend310P3.ini").write_text("[version]\nSoC_version=Ascend310P3\n")
    sick = make_node("a3", chips=4)
    sick.set_chip(0, state="dead")
    nodes = [busy, sick, make_node("950", chips=2), make_node("910b4", init_code=-8005), tmp_path]
    results = [run("npu_facts", node, gather_subset="all") for node in nodes]
    assert returned_keys("npu_facts", results) == all_keys(documentation("npu_facts"))


@pytest.mark.parametrize(
    ("name", "arguments", "function"),
    [
        ("capability_group", {"chip": 0, "id": 0, "ai_cores": 2}, "dcmi_create_capability_group"),
        ("npu_settings", {"device_share": True}, "dcmi_set_device_share_enable"),
        ("vnpu_selftest", {"chip": 0}, "dcmi_set_destroy_vdevice"),
        ("vnpu", {"chip": 0, "template": "vir02"}, "dcmi_create_vdevice"),
        ("vnpu_layout", {"layout": [{"split": 2}]}, "dcmi_create_vdevice"),
    ],
)
def test_results_and_their_documentation_have_the_same_keys(make_node, name, arguments, function):
    well, busy, faulty = (make_node("310p") for _ in range(3))
    busy.start_workload(0)
    faulty.set_fault(function, "error")
    results = [run(name, node, diff=True, **arguments) for node in (well, busy, faulty)]
    assert [result.get("reason") for result in results] == [None, "in_use", "driver_error"]
    results.append(run(name, make_node("no-npu"), **arguments))
    if name == "npu_settings":
        results.append(run(name, make_node("a3", chips=2), multi_die_policy="union"))
    assert returned_keys(name, results) == all_keys(documentation(name)) - {"phy_id", "differs_from_layout"}


@pytest.mark.parametrize(("name", "arguments"), [("capability_group", {"id": 0, "ai_cores": 2}), ("vnpu_selftest", {})])
def test_an_unreadable_chip_is_named_under_a_documented_key(make_node, name, arguments):
    node = make_node("310p")
    node.set_fault("dcmi_get_device_info", "error")
    result = run(name, node, chip=1, **arguments)
    assert (result["reason"], result["phy_id"]) == ("chip_unavailable", 1)
    assert returned_keys(name, [result]) == {"reason", "phy_id"}
