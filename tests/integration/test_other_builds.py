"""Libraries that answer otherwise than the simulator does. Each is the simulator with one function replaced."""

import subprocess
from pathlib import Path

import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._dcmi.codes import DriverError
from ansible_collections.npufleet.ascend.plugins.module_utils._dcmi.driver import Driver
from support.modules import apply, content, facts, four_ways, refused

NATIVE = Path(__file__).resolve().parents[2] / "native"
WHOLE, HALVES = [{"split": 1}], [{"split": 2}]
QUERY = "int dcmi_get_device_info(int card, int chip, int command, unsigned sub, void *buffer, unsigned *size)"
ASKED = "int code = REAL(dcmi_get_device_info)(card, chip, command, sub, buffer, size);"
VNPU = "((struct dcmi_vdev_query_stru *)buffer)->query_info"
CREATE = "int dcmi_create_vdevice(int c, int d, struct dcmi_create_vdev_res_stru *in, struct dcmi_create_vdev_out *out)"


def replace(node, source, *link_options):
    """Installs a libdcmi.so under /opt/Ascend that leaves all other functions to the simulator."""
    simulator = node.root / "usr/local/Ascend/driver/lib64/driver"
    folder = node.root / "opt/Ascend/driver/lib64/driver"
    folder.mkdir(parents=True)
    (node.root / "etc/ascend_install.info").write_text("Driver_Install_Path_Param=/opt/Ascend\n")
    prelude = f"""#include <dlfcn.h>
        #include <string.h>
        #include "dcmi.h"
        #define REAL(name) ((__typeof__(&name))dlsym(dlopen("{simulator}/libdcmi.so", RTLD_NOW), #name))
        """
    command = ["cc", "-shared", "-fPIC", f"-I{NATIVE}", "-xc", "-", "-o", folder / "libdcmi.so", "-Wl,--no-as-needed"]
    command += [f"-L{simulator}", f"-Wl,-rpath,{simulator}", "-ldcmi", "-ldl", *link_options]
    subprocess.run(command, input=prelude + source, text=True, check=True)


@pytest.fixture
def node(make_node):
    node = make_node("310p")
    node.create_vnpu(0, "vir04")
    return node


def test_a_container_id_without_the_flag_holds(node):
    replace(node, f"{QUERY} {{ {ASKED} if (!sub) {VNPU}.container_id = 0xFFFFFFFFFFFF; return code; }}")
    assert refused("in_use", "vnpu_layout", node, layout=WHOLE)["holders"][0]["vnpu_id"] == 100


def test_a_container_id_that_is_never_set_holds_nothing(node):
    replace(node, f"{QUERY} {{ {ASKED} if (!sub) {VNPU}.container_id = -1; return code; }}")
    four_ways("vnpu_layout", node, layout=WHOLE)


@pytest.mark.parametrize("code", [0, -8255])
def test_a_vnpu_that_is_listed_and_not_described_makes_its_chip_unreadable(node, code):
    replace(node, f"{QUERY} {{ if (!sub) return {code}; {ASKED} return code; }}")
    assert refused("chip_unavailable", "vnpu_layout", node, layout=WHOLE)["vnpus"] is None


def test_a_vnpu_that_vanishes_between_the_list_and_its_query_is_left_out(node):
    replace(node, f"{QUERY} {{ if (!sub) dcmi_set_destroy_vdevice(card, chip, 100); {ASKED} return code; }}")
    assert [(chip["vnpus"], chip["errors"]) for chip in facts(node)["chips"]] == [([], [])] * 2


@pytest.mark.parametrize("answer", ["", "*physical = 0;", "*physical = 1 - logic;"])
def test_a_chip_whose_physical_id_is_in_doubt_is_not_changed(make_node, answer):
    node = make_node("310p", chips=2 if answer else 1)
    if "logic" in answer:
        node.create_vnpu(0, "vir04")
    replace(
        node, f"int dcmi_get_device_phyid_from_logicid(unsigned logic, unsigned *physical) {{ {answer} return 0; }}"
    )
    refused("chip_unavailable", "vnpu_layout", node, layout=HALVES if "logic" in answer else [{"chips": 0, "split": 2}])


@pytest.mark.parametrize("change, words", [("in->vfg_id = 3;", "in vGroup 3, not 1"), ("in->vdev_id = 107;", "107")])
def test_a_create_that_ignores_its_id_or_vgroup_is_undone(node, change, words):
    replace(node, f"{CREATE} {{ {change} return REAL(dcmi_create_vdevice)(c, d, in, out); }}")
    result = apply(node, [{"chips": 0, "split": 2}])
    assert (result["reason"], result["rolled_back"], content(node)) == ("driver_error", True, {100: "vir04"})
    assert words in result["msg"]


def test_a_struct_that_has_grown_overruns_nothing(node):
    replace(
        node,
        """int dcmi_get_device_board_info(int card, int chip, struct dcmi_board_info *info) {
            memset(info, 0xAA, sizeof *info + 200); return REAL(dcmi_get_device_board_info)(card, chip, info); }""",
    )
    four_ways("vnpu_layout", node, layout=HALVES)


def test_dependencies_that_the_loader_cannot_find_are_loaded_first(node):
    lib64 = node.root / "opt/Ascend/driver/lib64"
    (lib64 / "common").mkdir(parents=True)
    compile_ = ["cc", "-shared", "-fPIC", "-xc", "-"]
    security = [*compile_, "-Wl,-soname,libc_sec.so", "-o", lib64 / "common/libc_sec.so"]
    subprocess.run(security, input=b"int secure;", check=True)
    replace(node, "int unused;", f"-L{lib64}/common", "-lc_sec")
    four_ways("vnpu_layout", node, layout=HALVES)


def test_v2_is_not_tried_after_a_real_failure_of_v1(make_node):
    node = make_node("910b4-1", chips=1)
    node.set_fault("dcmi_init", "error", code=-8020)
    assert "-8020" in apply(node, HALVES)["msg"]
    assert [call["function"] for call in node.calls()] == ["dcmi_init"]


def test_the_id_that_destroys_everything_is_never_sent(node):
    driver = Driver(str(node.root), 60)
    try:
        with pytest.raises(DriverError, match="would destroy every vNPU"):
            driver.destroy_vnpu(driver.list_chips()[0][0], 65535)
    finally:
        driver.close()
    assert node.changing_calls() == []
