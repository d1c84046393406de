"""Applies, hand-made vNPUs, workloads, reboots and faults in any order keep promises 1 to 5 of docs/safety.md.

For a long run, set STATEFUL_EXAMPLES; each example has up to 25 steps.
"""

import contextlib
import os
import shutil
import tempfile
from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from npusim import Node, SimulatorError
from support.modules import apply, snapshot
from support.planning import MACHINES, MODELS, PICK, devices, layout_for, pick
from support.promises import Before, identities

FAULTS = st.tuples(
    st.sampled_from(["*", "dcmi_create_vdevice", "dcmi_set_destroy_vdevice", "dcmi_get_device_info"]),
    st.sampled_from(["error", "error_after", "lie", "crash", "crash_after", "hang_after", "kill_parent"]),
    st.sampled_from([-8001, -8005, -8008, -8013, -8020]),
    st.integers(1, 6) | st.integers(1, 60),
)


class Operator(RuleBasedStateMachine):
    @initialize(machine=st.sampled_from(list(MACHINES)))
    def start(self, machine):
        self.node = Node.create(tempfile.mkdtemp(), machine, chips=2)
        self.model = MACHINES[machine]
        self.chips = [chip["phy_id"] for chip in self.node.chips()]

    def teardown(self):
        if hasattr(self, "node"):
            shutil.rmtree(self.node.root)

    def layout(self, numbers):
        return layout_for(self.model, self.chips, numbers)

    @rule(numbers=st.tuples(PICK, PICK), reboot=st.booleans())
    def apply_cleanly(self, numbers, reboot):
        layout, before, untouched = self.layout(numbers), Before(self.node), snapshot(self.node)
        planned = apply(self.node, layout, check=True)
        assert snapshot(self.node) == untouched
        result = apply(self.node, layout)
        before.check(result)
        keys = ("chips", "impact", "changed", "reason")
        assert [result.get(key) for key in keys] == [planned.get(key) for key in keys], result
        if result["failed"]:
            assert result["reason"] in ("in_use", "does_not_fit", "invalid_layout"), result
            assert result["reason"] != "in_use" or before.held
            return
        for rule_, chip in zip(layout, result["chips"], strict=True):
            old, new = (
                Counter(vnpu["template"] for vnpu in vnpus if vnpu["phy_id"] == chip["phy_id"])
                for vnpus in (before.vnpus, self.node.vnpus())
            )
            assert len(chip["kept"]) == sum((old & new).values())
            if "vnpus" in rule_:
                assert new == Counter(rule_["vnpus"])
            else:
                assert sum(new.values()) == rule_["split"] * (rule_["split"] > 1)
        if reboot:
            self.node.reboot()
            fields = before.fields
            assert [each[:fields] for each in identities(self.node.vnpus())] == [
                each[:fields] for each in identities(result["vnpus"])
            ]

    @rule(numbers=st.tuples(PICK, PICK), faults=st.lists(FAULTS, min_size=1, max_size=2))
    def apply_with_faults(self, numbers, faults):
        before = Before(self.node)
        for function, mode, code, nth in faults:
            self.node.set_fault(function, mode, code=code, nth=nth)
        hangs = any("hang" in fault[1] for fault in faults)
        result = apply(self.node, self.layout(numbers), timeout=0.3 if hangs else 60)
        self.node.clear_faults()
        if result.get("killed"):
            apply(self.node, [])  # waits for the lock, and so for the killed run's last call
        before.check(result)

    @rule(chip=PICK, template=PICK, vgroup=st.none() | st.integers(0, 3))
    def create_by_hand(self, chip, template, vgroup):
        name = pick(sorted(MODELS[self.model]["templates"]), template)
        chip = pick(self.chips, chip)
        if chip not in Before(self.node).held:
            with contextlib.suppress(SimulatorError):
                self.node.create_vnpu(chip, name, vgroup=vgroup if "310P" in self.model else None)

    @precondition(lambda self: self.node.vnpus())
    @rule(number=PICK, line_stays=st.booleans())
    def destroy_by_hand(self, number, line_stays):
        before, vnpu_id = Before(self.node), pick(self.node.vnpus(), number)["id"]
        if vnpu_id not in before.held:
            self.node.destroy_vnpu(vnpu_id)
            if line_stays and before.boot_bytes:
                self.node.boot_file.write_bytes(before.boot_bytes)

    @rule(number=PICK, kind=st.sampled_from(["container", "mapped", "claimed", "host", "privileged"]))
    def start_workload(self, number, kind):
        self.node.start_workload(pick(devices(self.node), number), kind)

    @precondition(lambda self: self.node.workloads())
    @rule(number=PICK)
    def stop_workload(self, number):
        self.node.stop_workload(pick(self.node.workloads(), number)["pid"])

    @rule(damage=st.sampled_from(["remove", "recovery off", "CRLF"]))
    def damage_boot_file(self, damage):
        text = (Before(self.node).boot_bytes or b"").replace(b"\r", b"")
        self.node.boot_file.write_bytes(
            text.replace(b"\n", b"\r\n") if damage == "CRLF" else text.replace(b"enable", b"disable")
        )
        if damage == "remove":
            self.node.boot_file.unlink()

    @rule()
    def reboot(self):
        self.node.reboot()


TestOperator = Operator.TestCase
TestOperator.settings = settings(max_examples=int(os.environ.get("STATEFUL_EXAMPLES", "40")), stateful_step_count=25)
