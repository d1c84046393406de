import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.modules import content


@pytest.mark.system
def test_every_benchmark_runs_and_gives_a_ratio():
    command = [sys.executable, Path(__file__).with_name("bench.py"), "--smoke"]
    table = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = table.splitlines()[2:]
    assert len(rows) > 40 and all(re.fullmatch(r"\| .* \| -?[0-9][0-9.e+-]* \| .* \|", row) for row in rows), table


@pytest.mark.slow
def test_apply_and_its_forked_child_work_under_mitogen(fleet):
    from benchmarks.bench import MITOGEN

    node = fleet.add("npu1", "310p", vnpu_layout=[{"split": 2}])
    fleet.env.update(MITOGEN)
    node.set_fault("dcmi_create_vdevice", "crash", nth=2)
    assert "SIGSEGV" in fleet.run("apply", fails=True)
    assert content(node) == {}
    assert "1 changed" in fleet.run("apply")
    assert len(content(node)) == 4
    assert "1 ok" in fleet.run("audit")
