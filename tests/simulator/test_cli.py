"""The npu-sim and npu-smi commands."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from npusim import machine_names

NATIVE = Path(__file__).parents[2] / "native"


def run(*command):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True)


def sim(*arguments):
    done = run(sys.executable, NATIVE / "simulator/npu-sim", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_machines_lists_each_one():
    assert [line.split()[0] for line in sim("machines").splitlines()] == machine_names()


def test_a_rehearsal(tmp_path):
    node = tmp_path / "my node"
    sim("create", node, "910b4", "--chips", 2, "--set", "board_id=0x32", "--set", "driver_version=25.2")
    assert sim("vnpu", "create", node, 1, "vir10_3c_32g") == "116\n"
    pid = sim("workload", "start", node, 116).strip()
    assert f"  vNPU 116: vir10_3c_32g  [container, pid {pid}]" in sim("show", node).splitlines()
    sim("reboot", node)
    shown = json.loads(sim("show", node, "--json"))
    assert (len(shown["chips"]), len(shown["vnpus"]), shown["workloads"]) == (2, 1, [])
    sim("create", node, "no-npu")
    assert sim("show", node) == "no NPU\n"


def test_npu_smi_goes_through_the_library(make):
    node = make("310p")

    def smi(arguments):
        return run(node.root / "usr/local/sbin/npu-smi", *arguments.split())

    assert smi("set -t create-vnpu -i 5 -c 0 -f vir02 -v 118 -g 3").returncode == 0
    assert "| 118 | 3 | 000000000000 | 0 | vir02 |" in " ".join(smi("info -t info-vnpu -i 5 -c 0").stdout.split())
    sim("fault", "set", node.root, "dcmi_set_destroy_vdevice", "error", "--code", -8006, "--nth", 1)
    assert "-8006" in smi("set -t destroy-vnpu -i 5 -c 0 -v 118").stderr
    assert (smi("set -t destroy-vnpu -i 5 -c 0 -v 118").returncode, node.vnpus()) == (0, [])
    assert smi("set -t destroy-vnpu -i 5 -c 0").returncode == 2
    assert sim("calls", node.root, "--changing").count("dcmi_set_destroy_vdevice(5, 0, 118)") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create {folder} 310p", "neither an empty folder nor a simulated node"),
        ("create {folder}/new 920", "nor one of the machines"),
        ("show {folder}", "is not a simulated node"),
        ("workload start {node} 100", "no vNPU 100"),
        ("vnpu create {node} 0 vir99", "code -8001"),
        ("fault set {node} dcmi_reset error", "no function"),
        ("configure {node} caller=admin", "choose from root, user"),
    ],
)
def test_errors_are_one_clear_line(tmp_path, make, arguments, message):
    (tmp_path / "precious").write_text("kept")
    words = [word.format(folder=tmp_path, node=make("310p").root) for word in arguments.split()]
    done = run(sys.executable, NATIVE / "simulator/npu-sim", *words)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_fresh_copy_builds_itself_for_several_users_at_once(tmp_path):
    copy = shutil.copytree(NATIVE, tmp_path / "a copy", ignore=shutil.ignore_patterns("build", "__pycache__"))
    machines = ("310p", "910b4", "950")
    runs = [subprocess.Popen([copy / "simulator/npu-sim", "create", tmp_path / name, name]) for name in machines]
    assert [each.wait() for each in runs] == [0, 0, 0]
    assert "vnpu: 0" in run(tmp_path / "910b4/usr/local/sbin/npu-smi", "info", "-t", "info-vnpu", "-i0", "-c0").stdout
