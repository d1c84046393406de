"""The table that ends apply, rollout and audit, whatever became of the hosts."""

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.table import fold
from support import modules
from support.samples import HOSTILE
from support.table import failed_hosts, messages, outcomes, rows


def test_apply_lists_every_host_and_folds_equal_ones(fleet):
    fleet.vars.update(vnpu_layouts={"halves": [{"split": 2}], "whole": [{"split": 1}]}, vnpu_layout="halves")
    fleet.add_unreachable("away")
    fleet.add("busy", "310p", 1).start_workload(0, command="python3 {{6*7}}{%if%}.py")
    for number in range(8, 12):
        fleet.add(f"npu{number:02}", "310p", 1)
    fleet.nodes["npu08"].start_process("device-plugin -useAscendDocker=true")
    fleet.add("same", "310p", 1, vnpu_layout="whole")
    fleet.add("spare", "310p", 1, vnpu_layout=None)
    fleet.add("typo", "310p", 1, vnpu_layout="halfs")

    output = fleet.run("apply", fails=True)

    assert outcomes(output) == {
        "away": "unreachable",
        "busy": "failed: in_use",
        **dict.fromkeys(["npu08", "npu09", "npu10", "npu11"], "changed"),
        "same": "ok",
        "spare": "left alone",
        "typo": "failed: invalid_layout",
    }
    assert rows(output)["npu10"] == ("halves", "changed", "disruptive: +1 vir04, +1 vir04_3c")
    assert messages(output)[-1][1].startswith("4  npu[08:11]")
    assert "{{6*7}}{%if%}.py" in rows(output)["busy"].detail
    assert failed_hosts(output) == {"away", "busy", "typo"}
    assert "device plugin reads vNPUs only when it starts" in " ".join(output.split())

    fleet.host_vars["same"]["vnpu_layout"] = "halves"
    output = fleet.run("apply", "--check", "--limit", "npu09,same")
    assert outcomes(output) == {"npu09": "ok", "same": "would change"}


@pytest.mark.slow
@pytest.mark.parametrize("playbook", ["apply", "rollout", "plan"])
def test_a_host_that_has_lost_a_chip_is_ok_only_if_its_layout_ignores_that_chip(fleet, playbook):
    whole = {"chips": 0, "split": 1}
    layouts = {"short": [whole], "excused": [{"chips": 1, "ignore": True}, whole], "due": [{"chips": 0, "split": 2}]}
    for name, layout in layouts.items():
        fleet.add(name, "910b4", 2, vnpu_layout=layout).set_chip(1, state="dead")

    output = fleet.run(playbook)

    due = "would change" if playbook == "plan" else "changed"
    assert outcomes(output) == {"short": "sick", "excused": "ok", "due": due}
    assert [name for name in layouts if "has lost 1" in rows(output)[name].detail] == ["short", "due"]


@pytest.mark.slow
@pytest.mark.parametrize("playbook", ["apply", "rollout", "audit"])
def test_the_table_appears_when_all_hosts_are_unreachable_or_all_fail(fleet, playbook):
    fleet.vars["vnpu_layout"] = [{"split": 2}]
    for number in (1, 2):
        fleet.add_unreachable(f"away{number}")
        fleet.add(f"bare{number}", "310p", 1).remove_driver()
    failed = "sick" if playbook == "audit" else "failed: no_driver"

    for prefix, outcome in (("away", "unreachable"), ("bare", failed)):
        output = fleet.run(playbook, "--limit", f"{prefix}*", fails=True)
        assert outcomes(output) == {f"{prefix}1": outcome, f"{prefix}2": outcome}
        assert failed_hosts(output) == {f"{prefix}1", f"{prefix}2"}


def test_the_table_stays_aligned_where_results_are_printed_as_yaml(fleet):
    fleet.add("npu1", "310p", 1, vnpu_layout=[{"split": 2}])
    fleet.env["ANSIBLE_CALLBACK_RESULT_FORMAT"] = "yaml"
    assert (
        "        N  HOSTS  LAYOUT    OUTCOME  DETAIL\n"
        "        1  npu1   (inline)  changed  disruptive: +1 vir04, +1 vir04_3c\n"
    ) in fleet.run("apply")


@pytest.mark.parametrize(
    ("hosts", "folded"),
    [
        (["n10", "n9", "n8", "n11"], "n[8:11]"),
        (["n1", "n2", "n3", "n5"], "n1, n2, n3, n5"),
        (["n1", "n02", "n03", "n04", "n05"], "n1, n[02:05]"),
        ([f"10.0.0.{n}" for n in range(1, 6)] + ["10.0.1.6"], "10.0.0.[1:5], 10.0.1.6"),
        ([f"r1n{n}.lab" for n in range(4)] + ["r1n4", "web"], "r1n4, r1n[0:3].lab, web"),
        ([HOSTILE], HOSTILE),
    ],
)
def test_folding_loses_no_name(hosts, folded):
    assert fold(hosts) == folded


def test_a_refusal_takes_a_few_lines_and_its_diff_is_shown(fleet):
    for name in "abc":
        node = fleet.add(name, "910b4", vnpu_layout=[{"split": 2}])
        modules.apply(node, [{"split": 4}])
        node.start_workload(100)

    output = fleet.run("apply", "--diff", fails=True)

    assert set(outcomes(output).values()) == {"failed: in_use"}
    assert max(map(len, output.splitlines())) < 600
    assert output.count("+chip 0 (910B4): vir10_3c_16g #100, vir10_3c_16g #101") == 3
