"""Faults, the call log, and several processes at once."""

from __future__ import annotations

import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from simulator.client import AUTOMATIC, New

NPU_SIM = Path(__file__).parents[2] / "native/simulator/npu-sim"
CREATE = "dcmi_create_vdevice"
QUARTER = "vir05_1c_8g"


@pytest.mark.parametrize(("mode", "code", "made"), [("error", -8006, 0), ("error_after", -8006, 1), ("lie", 0, 0)])
def test_a_call_that_misreports(make, connect, mode, code, made):
    node = make("910b4")
    node.set_fault(CREATE, mode, code=-8006)
    client = connect(node)
    assert (client.create(0, 0, QUARTER), len(node.vnpus())) == (code, made)
    assert node.changing_calls() == [
        {"function": CREATE, "pid": client.process.pid, "args": [0, 0, QUARTER, AUTOMATIC, AUTOMATIC]}
    ]


@pytest.mark.parametrize(("mode", "made"), [("crash", 0), ("crash_after", 1)])
def test_a_call_that_crashes(make, connect, mode, made):
    node = make("910b4")
    node.set_fault(CREATE, mode)
    client = connect(node)
    with pytest.raises(EOFError):
        client.create(0, 0, QUARTER)
    client.process.join()
    assert (client.process.exitcode, len(node.vnpus())) == (-signal.SIGSEGV, made)


@pytest.mark.parametrize(("mode", "made"), [("hang", 0), ("hang_after", 1)])
def test_a_call_that_hangs_ignores_sigterm_and_blocks_nobody_else(make, connect, mode, made):
    node = make("910b4")
    node.set_fault(CREATE, mode)
    client = connect(node)
    client.send_create(0, 0, QUARTER)
    status, deadline = Path(f"/proc/{client.process.pid}/status"), time.monotonic() + 10
    while "SigBlk:\tff" not in status.read_text():
        assert time.monotonic() < deadline
    client.process.terminate()
    assert not client.pipe.poll(0.1)
    assert connect(node).query((0, 0), "total")[1]["vdev_num"] == made


def test_kill_parent_kills_the_process_above_and_goes_on(make):
    node = make("910b4")
    node.set_fault(CREATE, "kill_parent")
    command = [str(node.root / "usr/local/sbin/npu-smi"), *f"set -t create-vnpu -i 0 -c 0 -f {QUARTER}".split()]
    parent = subprocess.run(
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", *command], capture_output=True
    )
    assert (parent.returncode, len(node.vnpus())) == (-signal.SIGKILL, 1)


def test_run_starts_a_workload_just_before_the_call(make, connect):
    node = make("910b4")
    node.create_vnpu(0, QUARTER)
    then = shlex.join([sys.executable, str(NPU_SIM), "workload", "start", str(node.root), "100"])
    node.set_fault("dcmi_set_destroy_vdevice", "run", then=then)
    assert connect(node).destroy(0, 0, 100) == -8001


def test_faults_count_matching_calls_across_processes(make, connect):
    node = make("910b4")
    one, other = connect(node), connect(node)
    node.set_fault("*", "error", code=-8010, nth=2, chip=1)
    node.set_fault(CREATE, "error", code=-8006, chip=2)
    codes = [client.create(card, 0, QUARTER) for client, card in ((one, 1), (one, 0), (other, 1), (one, 1), (one, 2))]
    assert codes == [0, 0, -8010, 0, -8006]
    node.clear_faults()
    node.clear_calls()
    assert (one.create(2, 0, 'a"\\'), node.calls()[0]["args"][2]) == (-8001, 'a"\\')


def test_work_by_hand_is_outside_the_log_the_faults_and_the_caller(make):
    node = make("910b4", caller="user")
    node.set_fault("*", "error")
    assert (node.create_vnpu(1, QUARTER), node.calls()) == (116, [])


def test_processes_creating_at_once_lose_no_vnpu_and_no_line(make, connect):
    node = make("910b4")
    clients = [connect(node) for _ in range(8)]
    for client in clients:
        for card in range(8):
            client.send_create(card, 0, QUARTER)
    codes = [client.receive()[0] for client in clients for _ in range(8)]
    assert sorted(codes) == [-8001] * 32 + [0] * 32
    saved = [int(line.split(":")[1]) for line in node.boot_file.read_text().splitlines()[2:-1]]
    assert saved == [vnpu["id"] for vnpu in node.vnpus()]
    assert len({vnpu["serial"] for vnpu in node.vnpus()}) == 32


def test_a_kill_at_any_moment_leaves_a_working_node(make, connect):
    node = make("910b4", chips=1)
    for round in range(30):
        client = connect(node)
        for _ in range(20):
            client.send_create(0, 0, QUARTER, 100)
            client.send("dcmi_set_destroy_vdevice", 0, 0, 100)
        time.sleep(round / 10_000)
        client.process.kill()
        client.process.join()
        assert [vnpu["template"] for vnpu in node.vnpus()] in ([], [QUARTER])
        node.destroy_vnpu(node.create_vnpu(0, QUARTER, id=101))


def test_slow_mcus_queue_on_one_card_and_overlap_between_cards(make, connect):
    node = make("910b4")
    clients = [connect(node) for _ in range(8)]
    node.configure(mcu_ms=100)

    def seconds(cards):
        start = time.monotonic()
        for client, card in zip(clients, cards, strict=True):
            client.send("dcmi_get_mcu_version", card, New("char[16]"), 16)
        assert {client.receive()[0] for client in clients} == {0}
        return time.monotonic() - start

    assert seconds(range(8)) < 0.8 <= seconds([0] * 8)
