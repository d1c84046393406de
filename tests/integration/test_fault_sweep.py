"""Each driver call of a re-split in turn fails, lies, crashes or hangs, or sees the module killed. So does each file
operation."""

import errno
import os
from collections import Counter

import pytest

from npusim import Node
from support.file_faults import FileFault
from support.modules import apply, content
from support.promises import Before, saved_ids

QUARTERS = [{"split": 4}]
# What each chip starts with. The second vNPU of the first chip is held, and the layout keeps it.
STARTS = {
    "310p": [["vir04", "vir02"], ["vir04_3c", "vir02"]],
    "300i-duo": [["vir04", "vir02_1c"], ["vir04"]],
    "910b4": [["vir10_3c_16g", "vir05_1c_8g"], []],
}


def prepared(folder, machine):
    node = Node.create(folder, machine, chips=2)
    for chip, templates in enumerate(STARTS[machine]):
        for template in templates:
            node.create_vnpu(chip, template)
    node.start_workload(101, "host")  # which the driver would not protect
    return node


@pytest.mark.slow
@pytest.mark.parametrize("machine", STARTS)
@pytest.mark.parametrize(
    "mode", ["error", "error_after", "lie", "crash", "crash_after", "hang", "hang_after", "kill_parent"]
)
def test_every_call_misbehaves_in_turn(tmp_path, machine, mode):
    node = prepared(tmp_path, machine)
    assert not apply(node, QUARTERS)["failed"]
    target = Counter(content(node).values())
    calls, changing = node.calls(), node.changing_calls()
    # Whether a call acts before it fails matters only if it changes something.
    positions = [nth for nth, call in enumerate(calls, 1) if call in changing or not mode.endswith("_after")]
    assert len(positions) > 5
    for nth in positions:
        node = prepared(tmp_path, machine)
        before = Before(node)
        node.set_fault("*", mode, nth=nth)
        result = apply(node, QUARTERS, timeout=0.1 if "hang" in mode else 60)
        node.clear_faults()
        before.check(result)
        assert result.get("killed", False) == (mode == "kill_parent") or nth == len(calls)
        if result.get("failed") is False:
            assert Counter(content(node).values()) == target, (nth, result)
            assert saved_ids(node) == set(content(node)), (nth, result)
        elif mode not in ("hang", "hang_after", "kill_parent"):
            assert result.get("rolled_back", True), (nth, result)  # one fault is always undone

        clean = apply(node, QUARTERS)
        assert not clean["failed"], (nth, clean)
        assert Counter(content(node).values()) == target
        assert saved_ids(node) == set(content(node))
        assert before.vnpus[1] in node.vnpus()


FILE_FAULTS = {
    "no space": {"error": OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))},
    "read-only from then on": {"error": OSError(errno.EROFS, os.strerror(errno.EROFS)), "lasting": True},
    "unexpected": {"error": RuntimeError("boom"), "reads_too": True},
}


def files(node):
    return {str(path): path.read_bytes() for path in (node.root / "etc").rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("persist", [True, False])
@pytest.mark.parametrize("kind, undoing", [*((kind, False) for kind in FILE_FAULTS), ("unexpected", True)])
def test_every_file_operation_fails_in_turn(tmp_path, kind, undoing, persist):
    """With `undoing`, a create fails first, and the operations are those of the undo."""
    layout = [{"chips": 0, "vnpus": ["vir02", "vir04_3c"]}]

    def attempt(nth):
        node = prepared(tmp_path / "node", "310p")
        node.boot_file.write_bytes(b"# mine\n" + node.boot_file.read_bytes()[:-1] + b"\n" * (not persist))
        before, were = Before(node), files(node)
        if undoing:
            node.set_fault("dcmi_create_vdevice", "error", nth=1)
        fault = FileFault(tmp_path, "undo" if undoing else "transact", nth, **FILE_FAULTS[kind])
        result = apply(node, layout, persist=persist, cdi=True, set_up=fault.install)
        return node, before, were, result, fault.count()

    total = attempt(0)[-1]
    assert total > 2
    for nth in range(1, total + 1):
        node, before, were, result, _count = attempt(nth)
        before.check(result)
        differing = {path for path, _content in files(node).items() ^ were.items()}
        if "lasting" in FILE_FAULTS[kind]:  # a draft cannot be removed then, and nothing reads it
            differing = {path for path in differing if not path.endswith(".npufleet")}
        if not result["failed"]:
            assert sorted(content(node).values()) == ["vir02", "vir02", "vir04_3c", "vir04_3c"], (nth, result)
            assert saved_ids(node) == set(content(node)), (nth, result)
        elif result.get("rolled_back", True):
            assert differing == set(), (nth, result)
        else:
            assert undoing or "lasting" in FILE_FAULTS[kind], (nth, result)  # one fault is always undone
            assert all(path in result["msg"] for path in differing), (nth, result)
        assert {101, 116, 117} <= saved_ids(node), (nth, result)
