"""Finding the library, and starting the process that runs it."""

import errno
import os
import subprocess
import tempfile

import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._dcmi.driver import Driver
from ansible_collections.npufleet.ascend.plugins.module_utils._node import opening
from support.modules import apply, content, facts, run, start

LIBRARY = "usr/local/Ascend/driver/lib64/driver/libdcmi.so"
HALVES = [{"split": 2}]


def move_library(node, folder):
    (node.root / folder).mkdir(parents=True, exist_ok=True)
    return (node.root / LIBRARY).rename(node.root / folder / "libdcmi.so")


@pytest.mark.parametrize(
    "folder",
    ["usr/lib64", "usr/local/lib", "usr/local/dcmi", "usr/local/Ascend/driver/lib64", "home/data/miniD/driver/lib64"],
)
def test_the_library_is_found_and_checked_wherever_a_product_keeps_it(make_node, folder):
    node = make_node({"family": "310B", "chips": [{"pci_address": None}]})
    library = move_library(node, folder)
    assert facts(node)["chips"][0]["model"] == "310B1"
    for path in (library, library.parent):
        mode = path.stat().st_mode
        path.chmod(0o777)
        assert [(fault["reason"], str(path) in fault["text"]) for fault in facts(node)["faults"]] == [("permission", 1)]
        path.chmod(mode)


@pytest.mark.parametrize(("name", "state"), [("libother.so.1", "ready"), ("libmmpa.so", "error")])
def test_in_a_system_folder_only_the_drivers_own_files_must_be_safe(make_node, name, state):
    node = make_node("310p")
    neighbour = move_library(node, "usr/lib64").with_name(name)
    neighbour.touch()
    neighbour.chmod(0o666)
    assert facts(node)["state"] == state


def test_a_950s_tls_libraries_are_loaded_first_and_must_be_safe(make_node):
    node = make_node("950", chips=1)
    simulator, common = move_library(node, "usr/simulator"), node.root / "usr/local/Ascend/driver/lib64/common"
    common.mkdir()
    needed = []
    for name in ("libmbedcrypto.so.16", "libmbedx509.so.7", "libmbedtls.so.21", "libcmscbb.so", "libdcmi.so"):
        path = node.root / LIBRARY if name == "libdcmi.so" else common / name
        last = [simulator, f"-Wl,-rpath,{simulator.parent}"] if name == "libdcmi.so" else [f"-Wl,-soname,{name}"]
        subprocess.run(
            ["cc", "-shared", "-nostdlib", "-o", path, "-Wl,--no-as-needed", *needed, *last, "-xc", os.devnull],
            check=True,
        )
        needed.append(path)
    assert facts(node)["state"] == "ready"
    needed[0].chmod(0o666)
    assert facts(node)["faults"][0]["reason"] == "permission"


@pytest.mark.system
def test_tls_libraries_of_the_drivers_user_stop_no_library_that_loads_without_us(make_node):
    node = make_node("910b4", chips=1)
    library = node.root / "usr/local/Ascend/driver/lib64/common/libcmscbb.so"
    library.parent.mkdir()
    library.touch(0o400)
    os.chown(library, 1000, 1000)
    assert facts(node)["state"] == "ready"


def test_a_create_that_crashes_while_no_folder_is_writable_is_undone(make_node, monkeypatch, tmp_path):
    node, folder = make_node("310p"), tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    node.set_fault("dcmi_create_vdevice", "run", nth=1, then=f"rmdir {folder}")
    node.set_fault("dcmi_create_vdevice", "crash", nth=2)
    result = apply(node, HALVES)
    assert (result["reason"], result["rolled_back"], content(node), folder.exists()) == (
        "driver_error",
        True,
        {},
        False,
    )


@pytest.mark.parametrize("function", ["fork", "pipe"])
def test_a_process_that_cannot_be_started_is_the_drivers_error(make_node, monkeypatch, function):
    node, real, test = make_node("310p"), getattr(os, function), os.getpid()

    def exhausted():
        if os.getpid() != test:
            raise OSError(errno.ENOMEM, "Cannot allocate memory")
        return real()

    monkeypatch.setattr(os, function, exhausted)
    result = apply(node, HALVES)
    assert result["reason"] == "driver_error" and "Cannot allocate memory" in result["msg"]


def test_a_library_that_prints_without_end_neither_blocks_nor_hides_its_last_words(make_node):
    node = make_node("310p")
    node.set_fault("dcmi_init", "run", then="yes | head -c 300000; sleep 0.2; echo last words")
    node.set_fault("dcmi_init", "crash")
    assert "last words" in facts(node)["errors"][0]


def test_an_interrupted_call_leaves_no_reply_for_the_next(make_node, monkeypatch):
    driver = Driver(str(make_node("310p", chips=1).root), 60)
    try:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(os, "read", lambda *_: 1 / 0)
            driver.number("get_all_device_count", ())
        assert driver.string("get_driver_version", ()) == "25.5.1"
    finally:
        driver.close()


@pytest.mark.slow
def test_every_module_warns_of_a_slow_start(make_node):
    tasks = {
        "npu_facts": {},
        "npu_settings": {"device_share": False},
        "capability_group": {"chip": 0, "id": 0, "state": "absent"},
        "vnpu": {"chip": 0, "template": "vir02"},
        "vnpu_layout": {"layout": HALVES},
        "vnpu_selftest": {"chip": 0},
    }
    waits = [start(name, make_node("310p", mcu_ms=700), check=True, **options) for name, options in tasks.items()]
    assert [any("s to start" in each for each in wait()["warnings"]) for wait in waits] == [True] * len(tasks)
    assert run("npu_facts", make_node("310p", init_starts_programs=True))["warnings"] == []


def test_the_real_root_adds_no_slash_to_a_path_in_a_message(make_node, monkeypatch):
    refusing = make_node("310p", init_code=-8005)
    monkeypatch.setattr(opening, "Driver", lambda _root, *rest: Driver(str(refusing.root), *rest))
    monkeypatch.setattr(os.path, "exists", lambda path, real=os.path.exists: "davinci_manager" in path or real(path))
    with pytest.raises(Exception, match=r"^/dev/davinci_manager cannot be opened"), opening.open_driver("/", 60):
        pass
