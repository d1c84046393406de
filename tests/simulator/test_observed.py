"""Holds the simulator to what the vendor's own libdcmi did."""

from __future__ import annotations

import fcntl
import json
from pathlib import Path

import pytest
from simulator.client import New

from npusim import SimulatorError, load_machine

SCENARIOS = json.loads((Path(__file__).parents[1] / "data/observed.json").read_text())["scenarios"]
BOARDS = next(scenario for scenario in SCENARIOS if scenario["scenario"] == "boards")
INITS = ("dcmi_init", "dcmiv2_init")


def cards_8_and_16(per_card):
    return [{"card_id": 8 * bus, "pci_address": f"0000:0{bus}:00.0"} for bus in (1, 2) for _ in range(per_card)]


MACHINES = {
    "910B2": "910b2",
    "910B3": "910b3",
    "910B4": "910b4",
    "310P-Pro": {"family": "310P", "board_id": 0x64, "chips": cards_8_and_16(1)},
    "310P-Duo": {"family": "310P", "board_id": 0x97, "chips": cards_8_and_16(2)},
    "A3": "a3",
    "950": "950",
}
RECORDED_DRIVER = {"driver_version": "26.1.0", "a3_vnpus": False, "lock_wait_ms": 20}
CALLERS = {
    "uid 1000": "user",
    "uid 1000, dcmi_init then a failing dcmiv2_init": "user",
    "root; systemd-detect-virt -v succeeds": "vm",
    "root; /.dockerenv exists; driver reports a privileged container": "privileged_container",
    "root; /.dockerenv exists; driver reports an ordinary container": "container",
}
REMARKS = ("first chip now holds no vNPU", "a line is saved but its vNPU does not exist")


def texts(struct):
    return {key: value.decode() if isinstance(value, bytes) else value for key, value in struct.items()}


def call(client, function, args):
    """Makes a recorded call; returns its code and its output in the recorded form."""
    if function == "dcmi_get_card_list":
        code, count, ids = client(function, New("int *"), New("int[64]"), *args)
        return code, ids[:count]
    if function == "dcmiv2_get_device_list":
        code, ids, count = client(function, New("int[64]"), New("int *"), *args)
        return code, ids[:count]
    if function == "dcmi_get_device_logic_id":
        return client(function, New("int *"), *args)
    if function in ("dcmi_get_device_chip_info_v2", "dcmiv2_get_device_chip_info"):
        code, info = client(function, *args, New("struct dcmi_chip_info_v2 *"))
        return code, texts(info)
    if function == "dcmi_get_product_type":
        return client(function, *args[:2], New("char[64]"), args[2])
    if function.endswith("_get_driver_version"):
        return client(function, New("char[64]"), 64)
    if function.endswith("_get_device_info"):
        extra = args[-1] if isinstance(args[-1], dict) else {}
        *chip, what = args[:-1] if extra else args
        return client.query(chip, what, extra.get("vdev_id", 0), function)
    if function == "dcmi_create_vdevice":
        return client.create(*args), None
    if function == "dcmi_create_capability_group":
        group = args[3]
        fields = [group["group_id"], 0, 0, group["aicore_number"], *[group["others"]] * 4]
        return client(function, *args[:3], New("struct dcmi_capability_group_info *", fields))[0], None
    if function == "dcmi_get_capability_group_info":
        return client(function, *args[:4], New("struct dcmi_capability_group_info[4]"), args[4])
    if function == "dcmi_get_capability_group_aicore_usage":
        return client(function, *args[:3], New("int *", args[3]["rate_before"]))
    if function == "dcmi_get_device_memory_info_v3":
        return client(function, *args, New("struct dcmi_get_memory_info_stru *"))
    if function in ("dcmi_get_vnpu_config_recover_mode", "dcmiv2_get_chip_phy_id_by_dev_id"):
        return client(function, *args, New("unsigned *"))
    if "_get_" in function:
        return client(function, *args, New("int *"))
    return client(function, *args)[0], None


class Replay:
    def __init__(self, node, connect, init):
        self.node, self.connect = node, connect
        self.client = connect(node, init)
        self.lock = None

    def set_up(self, text):
        if text in CALLERS:
            self.node.configure(caller=CALLERS[text])
            self.client = self.connect(self.node, "dcmi_init" if "then" in text else None)
        elif text == "new process":
            self.client = self.connect(self.node, None)
        elif text == "vNPU 100 is held by a container":
            self.node.start_workload(100)
        elif text == "health query of logic id 2 fails":
            self.node.set_chip(2, state="dead")
        elif text == "board id 0x7f, unknown to the library":
            self.node.set_chip(0, board_id=0x7F)
        elif text == "/etc is read-only":
            self.node.configure(readonly_etc=True)
        elif text.startswith("another process holds the fcntl lock on /"):
            self.lock = (self.node.root / text.partition(" /")[2]).open("w")
            fcntl.lockf(self.lock, fcntl.LOCK_EX)
        elif text == "lock released":
            self.lock.close()
        else:
            assert text in REMARKS

    def make_room_for(self, id):
        """The recording leaves out the clean-up between its experiments."""
        if any(vnpu["id"] == id for vnpu in self.node.vnpus()):
            saved = self.node.boot_file.read_bytes()
            self.node.destroy_vnpu(id)
            self.node.boot_file.write_bytes(saved)

    def observe(self, what, args):
        if what == "@files":
            paths = [
                *self.node.root.glob("run/*_lock"),
                *self.node.root.glob("run/*_lock/*"),
                *self.node.root.glob("etc/vnpu.cfg*"),
            ]
            return {f"/{path.relative_to(self.node.root)}": f"{path.stat().st_mode & 0o777:o}" for path in paths}
        path = self.node.root / args[0][1:]
        if what == "@write":
            path.write_bytes(args[1].encode())
        elif what == "@remove":
            path.unlink(missing_ok=True)
        elif path.exists():
            return path.read_bytes().decode()
        return None

    def step(self, step):
        function, args, expected = step["call"], step["args"], step["out"]
        if function == "@setup":
            self.set_up(args[0])
        elif function.startswith("@"):
            if function == "@files":  # the vendor's log files are not simulated
                expected = {path: mode for path, mode in expected.items() if "/var" not in path}
            assert self.observe(function, args) == expected, step
        elif step["decided_by"] == "lower":
            if function == "dcmi_create_vdevice" and expected:
                self.make_room_for(expected["vdev_id"])
                args = [*args[:4], expected["vfg_id"]]  # the fake below libdcmi had its own way with vGroups
            code, _ = call(self.client, function, args)
            assert (code == 0) == (step["rc"] == 0), step
        else:
            code, output = call(self.client, function, args)
            assert (code, None if expected is None else output) == (step["rc"], expected), step


@pytest.mark.parametrize(
    "scenario", [each for each in SCENARIOS if each is not BOARDS], ids="{0[machine]}-{0[scenario]}".format
)
def test_the_library_answers_as_the_vendors_did(scenario, make, connect):
    node = make(MACHINES[scenario["machine"]], **RECORDED_DRIVER)
    node.boot_file.unlink()
    inits_itself = scenario["scenario"] == "before_init" or any(step["call"] in INITS for step in scenario["steps"])
    replay = Replay(node, connect, None if inits_itself else "dcmi_init")
    for step in scenario["steps"]:
        replay.step(step)


@pytest.mark.parametrize("step", BOARDS["steps"], ids=lambda step: step["args"][0])
def test_templates_follow_the_board_id(step, make):
    node = make(load_machine("910b4", chips=1), board_id=step["args"][0], **RECORDED_DRIVER)
    accepted = []
    for template in sorted({name for each in BOARDS["steps"] for name in each["out"]}):
        try:
            node.destroy_vnpu(node.create_vnpu(0, template))
            accepted.append(template)
        except SimulatorError as error:
            assert error.code == -8001
    assert accepted == step["out"]
