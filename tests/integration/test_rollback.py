"""A node changes wholly or is put back, and the result says which."""

import fcntl
import os
import tempfile

import pytest

from support.modules import SIMULATOR, apply, content, refused, snapshot, start

QUARTERS = [{"split": 4}]
CREATE, DESTROY = "dcmi_create_vdevice", "dcmi_set_destroy_vdevice"


@pytest.fixture
def node(make_node):
    """Ids and vGroups that no allocator would choose."""
    node = make_node("310p")
    for chip in (0, 1):
        node.create_vnpu(chip, "vir04", id=106 + 16 * chip, vgroup=3)
        node.create_vnpu(chip, "vir01", id=103 + 16 * chip, vgroup=1)
    return node


def state(node):
    return [(vnpu["id"], vnpu["template"], vnpu["vgroup"]) for vnpu in node.vnpus()], snapshot(node)[1]


@pytest.mark.parametrize(
    "mode, words", [("error", "-8005 (DCMI_ERR_CODE_INNER_ERR)"), ("crash_after", "SIGSEGV"), ("lie", "reads back")]
)
def test_a_failed_create_is_undone_with_the_old_ids_and_vgroups(node, mode, words):
    before = state(node)
    node.set_fault(CREATE, mode, nth=7)
    result = apply(node, QUARTERS)
    assert (result["reason"], result["rolled_back"], result["changed"]) == ("driver_error", True, False)
    assert words in result["msg"] and "chip 1" in result["msg"]
    assert state(node) == before
    assert [vnpu["id"] for vnpu in result["vnpus"]] == [103, 106, 119, 122]


@pytest.mark.parametrize("persist", [True, False])
def test_undo_leaves_an_unsaved_vnpu_unsaved_and_a_missing_file_missing(node, persist):
    node.boot_file.unlink()
    before = state(node)
    node.set_fault(CREATE, "error", nth=3)
    assert apply(node, QUARTERS, persist=persist)["rolled_back"]
    assert state(node) == before


@pytest.mark.parametrize("function", [CREATE, DESTROY])
def test_a_call_that_fails_after_it_has_acted_counts_as_done(node, function):
    node.set_fault(function, "error_after", nth=1)
    result = apply(node, QUARTERS)
    assert (result["failed"], len(content(node))) == (False, 8)
    assert "took effect all the same" in result["warnings"][0]


def test_chips_that_lose_nothing_go_first(node):
    node.destroy_vnpu(119)
    node.destroy_vnpu(122)
    before = node.vnpus()
    node.set_fault(CREATE, "error", chip=1)
    assert apply(node, QUARTERS)["rolled_back"]
    assert node.vnpus() == before


def test_what_cannot_be_put_back_is_named(node):
    node.set_fault(CREATE, "error")
    result = apply(node, QUARTERS)
    assert (result["rolled_back"], result["changed"]) == (False, True)
    assert "chip 0 lacks vNPU 103 (vir01), 106 (vir04)" in result["msg"]
    assert [vnpu["id"] for vnpu in result["vnpus"]] == sorted(content(node)) == [119, 122]


def test_undo_spares_a_new_vnpu_that_a_workload_has_taken(node):
    node.set_fault(CREATE, "run", nth=2, then=f"{SIMULATOR} workload start {node.root} 100 --kind mapped")
    node.set_fault(CREATE, "error", nth=3)
    result = apply(node, QUARTERS)
    assert (result["rolled_back"], content(node)[100]) == (False, "vir02")
    assert "has the new vNPU 100 (vir02)" in result["msg"]


def test_undo_does_not_split_a_chip_that_a_workload_has_taken_whole(node):
    node.set_fault(DESTROY, "run", nth=3, then=f"{SIMULATOR} workload start {node.root} 0 --kind mapped")
    node.set_fault(DESTROY, "error", nth=4)
    result = apply(node, [{"split": 1}])
    assert (result["rolled_back"], sorted(content(node))) == (False, [119, 122])


@pytest.mark.parametrize("chip, reason", [(0, "driver_error"), (1, "other_manager")])
def test_a_vnpu_that_someone_else_makes_in_mid_run_is_noticed_and_spared(make_node, chip, reason):
    node = make_node("310p")
    node.set_fault(CREATE, "run", nth=1, then=f"{SIMULATOR} vnpu create {node.root} {chip} vir01")
    result = apply(node, [{"vnpus": ["vir04"]}])
    assert (result["reason"], content(node)) == (reason, {100 + 16 * chip: "vir01"})
    assert "vir01" in node.boot_file.read_text()


@pytest.mark.parametrize("function", [CREATE, DESTROY])
def test_after_a_hang_in_a_changing_call_no_more_are_made_and_the_next_run_converges(node, function):
    node.set_fault(function, "hang_after", nth=2)
    result = apply(node, QUARTERS, timeout=1)
    assert (result["reason"], result["changed"], result["rolled_back"], result["vnpus"]) == (
        "timeout",
        True,
        False,
        None,
    )
    assert "on chip 0" in result["msg"]
    assert node.calls()[-1]["function"] == function
    assert len(apply(node, QUARTERS)["vnpus"]) == 8


def test_a_crash_that_leaves_only_the_backup_loses_no_line(node):
    before = state(node)
    node.set_fault(CREATE, "run", nth=1, then=f"mv {node.boot_file} {node.boot_file}.bak")
    node.set_fault(CREATE, "run", nth=1, then="kill -SEGV $PPID")
    assert apply(node, QUARTERS)["rolled_back"]
    assert state(node) == before


def test_eight_runs_at_once_create_each_vnpu_once(make_node):
    node = make_node("910b4", call_ms=1)
    results = [wait() for wait in [start("vnpu_layout", node, layout=QUARTERS) for _ in range(8)]]
    assert [result["failed"] for result in results] == [False] * 8
    assert sum(result["changed"] for result in results) == 1
    assert len(node.changing_calls()) == len(content(node)) == 32


def test_a_run_gives_up_on_a_lock_that_is_never_released(node):
    with (node.root / "run/npufleet-ascend.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run" in refused("timeout", "vnpu_layout", node, layout=QUARTERS, timeout=0.2)["msg"]


def test_the_child_of_a_killed_run_keeps_the_node_until_its_call_ends(make_node):
    node = make_node("310p", chips=1)
    node.set_fault(CREATE, "run", nth=1, then="kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat); sleep 1")
    assert apply(node, QUARTERS) == {"killed": True}
    assert [vnpu["id"] for vnpu in apply(node, QUARTERS)["chips"][0]["kept"]] == [100]


def test_a_failed_destroy_ends_the_change_with_its_own_code(node):
    node.set_fault(DESTROY, "error", code=-8010, nth=1)
    result = apply(node, QUARTERS)
    assert "returned -8010" in result["msg"] and result["changed"] is False
    assert [call["function"] for call in node.changing_calls()] == [DESTROY]


def test_after_a_hang_while_undoing_no_more_calls_are_made(node):
    node.set_fault(CREATE, "error", nth=2)
    node.set_fault(DESTROY, "hang", nth=3)
    result = apply(node, QUARTERS, timeout=1)
    assert (result["reason"], result["rolled_back"], result["vnpus"]) == ("timeout", False, None)
    assert "undoing stopped at" in result["msg"] and node.calls()[-1]["function"] == DESTROY


def test_a_crash_while_the_temporary_folder_is_gone_is_undone(node, tmp_path):
    before, folder = state(node), tmp_path / "tmp"
    folder.mkdir()
    node.set_fault(CREATE, "run", nth=2, then=f"rm -r {folder}")
    node.set_fault(CREATE, "crash", nth=2)
    result = apply(node, QUARTERS, set_up=lambda: setattr(tempfile, "tempdir", str(folder)))
    assert (result["reason"], result["rolled_back"], state(node)) == ("driver_error", True, before)


def test_an_exception_that_also_stops_the_undo_is_reported_with_the_chip_it_left(node):
    def one_fork_only():
        fork = iter([os.fork])
        os.fork = lambda: next(fork)()

    node.set_fault(CREATE, "crash", nth=2)
    result = apply(node, QUARTERS, set_up=one_fork_only)
    assert (result["rolled_back"], result["changed"], result["vnpus"]) == (False, True, None)
    assert "NOT put back: chip 0 cannot be read" in result["msg"]
