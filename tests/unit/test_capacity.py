"""What capacity counts, leaves alone, writes and refuses, on facts that are made up."""

import random
import re
import sys
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Impact
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.policy import OnBusy, Policy
from support.capacity import Planner
from support.saved_fleets import chip_facts, entry, mixed_fleet

HALF, QUARTER = "vir10_3c_16g", "vir05_1c_8g"
HALVES, QUARTERS = [(HALF, None)] * 2, [(QUARTER, None)] * 4


def host(machine, *chips, **facts):
    """Each chip is its vNPUs, or its vNPUs and the positions of the held devices."""
    chips = [chip if isinstance(chip, tuple) else (chip,) for chip in chips]
    return entry([chip_facts(machine, phy_id, *chip) for phy_id, chip in enumerate(chips)], **facts)


def chips_of(saved):
    return saved["facts"]["chips"]


def details(summary):
    return {row.host: f"{row.outcome}: {row.detail}" for row in summary.rows}


def table(summary):
    return [re.split(r"  +", line) for line in summary.notes]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"count": 1, "whole": True}, "is a list of entries"),
        ([{"count": 0, "whole": True}] * 65, "has 65 entries; the limit is 64"),
        (["vir02"], "entry 1: an entry is a mapping"),
        ([{"count": 1, "whole": True}, {"count": 1, "templat": "vir02"}], "entry 2: unknown key 'templat'"),
        ([{"count": 1, "template": "vir03"}], "entry 1: unknown template 'vir03'"),
        ([{"count": 1, "whole": True, "group": "egde"}], "entry 1: unknown group 'egde'; inventory has edge"),
        ([{"count": 1, "whole": True, "family": "910B4"}], "entry 1: unknown family"),
        ([{"whole": True}], "entry 1: count is missing"),
        *(([{"count": n, "whole": True}], "entry 1: count must be") for n in (-1, "many", 1.5, True, 10**7, [1])),
        ([{"count": 1, "min_memory_mb": "14 GB"}], "entry 1: min_memory_mb must be a whole number"),
        ([{"count": 1, "whole": False}], "entry 1: say what counts"),
        ([{"count": 1, "whole": True, "min_ai_cores": 4}], "entry 1: say what counts"),
        ([{"count": 1, "template": HALF, "min_memory_mb": 1}], "entry 1: say what counts"),
    ],
)
def test_bad_demand_names_its_entry(tmp_path, wanted, message):
    with pytest.raises(AscendError, match=message) as caught:
        Planner(tmp_path, {"a": host("910b4", [])}, {"edge": []}).run(wanted)
    assert caught.value.reason == "invalid_option"


@pytest.mark.parametrize(
    "what",
    [{"template": "vir02"}, {"min_memory_mb": 16000}, {"min_ai_cores": 11}, {"whole": True, "model": "910B3"}],
)
def test_an_entry_that_no_chip_could_meet_is_named(tmp_path, what):
    planner = Planner(tmp_path, {"a": host("910b4", HALVES, [])})
    error = planner.run([{"count": 1, "template": QUARTER}, {"count": 1, **what}]).error
    assert re.search(r"entry 2 \(.*could ever meet it", str(error))
    assert planner.written() == {}


def test_a_chip_whose_processes_cannot_be_listed_is_not_taken_for_idle(tmp_path):
    fault = {"step": "chip", "phy_id": 0, "reason": "driver_error", "crashed": False, "text": "no list"}
    planner = Planner(tmp_path, {"a": host("910b4", [], [], faults=[fault])})
    assert "chip 0 left out" in details(planner.run([{"count": 2, "template": HALF}]))["a"]
    assert planner.run([{"count": 3, "template": HALF}]).error.reason == "does_not_fit"


def test_a_shortfall_names_the_hosts_that_a_setting_holds_back(tmp_path):
    hosts = {"smp": host("910b4", []), "vm": host("910b4", [], vnpu_mode="vm")}
    chips_of(hosts["smp"])[0].update(partitionable=False, vnpus=None)
    summary = Planner(tmp_path, hosts).run([{"count": 1, "template": HALF}])
    assert "cannot change freely, and the table says why: smp, vm" in str(summary.error)
    assert "chip 0 cannot be split here" in details(summary)["smp"]


def test_entries_are_read_as_loosely_as_layouts(tmp_path):
    planner = Planner(tmp_path, {name: host("910b4", []) for name in "ab"}, {"Edge": ["b"]})
    wanted = {" Count ": "2.0", "TEMPLATE": " VIR10_3C_16G", "whole": "no", "group": "edge ", "model": "Ascend910b*"}
    assert planner.run([{**wanted, "family": "310p, ascend910b"}]).error is None
    assert planner.after() == {("b", 0): [HALF, HALF]}


def test_supply_is_totalled_without_the_solver(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "highspy", None)
    planner = Planner(tmp_path, {"a": host("910b4", (HALVES, [0]), HALVES, [])})
    planner.layouts["a"] = [{"split": 4}]

    summary = planner.run(None)

    assert (summary.error, planner.written()) == (None, {})
    assert ["910B4", HALF, "10", "14336", "4", "1", "3"] in table(summary)
    assert ["910B4", "whole", "20", "32768", "1", "0", "1"] in table(summary)
    summary = planner.run([{"count": 5, "min_memory_mb": 14000}])
    assert summary.error.reason == "solver_missing"
    assert str(summary.error).endswith("-m pip install highspy")
    assert ["1", "min_memory_mb 14000", "5", "4"] in table(summary)


def test_memory_comes_from_a_live_vnpu_or_else_a_low_estimate(tmp_path):
    wanted = [{"count": 2, "min_memory_mb": 14336}]
    alone = Planner(tmp_path / "alone", {"a": host("910b4", [])})
    summary = alone.run(wanted)
    assert summary.error.reason == "does_not_fit"
    assert f"{HALF} 14049 MB" in summary.notes[-1]
    assert "low estimate" in summary.notes[-1]

    planner = Planner(tmp_path, {"a": host("910b4", []), "b": host("910b4", ([("vir10_4c_16g_m", None)], [0]))})
    summary = planner.run(wanted)
    assert planner.after() == {("b", 0): ["vir10_3c_16g_nm", "vir10_4c_16g_m"]}
    assert HALF not in next(note for note in summary.notes if "estimate" in note)


def test_a_910_reports_no_memory_so_its_vnpus_count_by_the_estimate(tmp_path):
    planner = Planner(tmp_path, {"a": host("910", [("vir16", None), ("vir08", None)])})
    assert ["1", "min_memory_mb 7000", "3", "2", "3"] in table(planner.run([{"count": 3, "min_memory_mb": 7000}]))
    assert planner.after() == {("a", 0): ["vir08", "vir08", "vir16"]}


@pytest.mark.parametrize(("driver", "template"), [("24.1.rc3", HALF), ("26.0.rc1", "vir10_3c_32g")])
def test_a_910b4_1_gets_the_names_of_its_driver(tmp_path, driver, template):
    chip = chip_facts("910b3", 0, model="910B4-1", board_id=0x38)
    planner = Planner(tmp_path, {"a": entry([chip], driver_version=driver)})
    planner.run([{"count": 1, "min_memory_mb": 30000}])
    assert planner.after() == {("a", 0): [template]}


def test_an_a3_is_split_only_on_a_driver_that_can(tmp_path):
    chips = [chip_facts("910b2", 0, family="A3", model="910_9381", board_id=0xB0)]
    planner = Planner(
        tmp_path, {"a": entry(chips, driver_version="25.2.0"), "b": entry(chips, driver_version="26.0.0")}
    )
    planner.run([{"count": 3, "min_ai_cores": 6, "family": "A3"}])
    assert planner.after() == {("b", 0): ["vir06_1c_16g"] * 3}


def test_a_duos_twin_gets_the_smallest_vnpu_and_a_sick_twin_binds_the_card(tmp_path):
    hosts = {"a": host("duo", [], []), "b": host("duo", [], [])}
    chips_of(hosts["a"])[1]["health"] = "major"
    planner = Planner(tmp_path, hosts)
    planner.run([{"count": 1, "template": "vir04"}])
    assert sorted(planner.after().values()) == [["vir01"], ["vir04"]]
    assert list(planner.written()) == ["b"]


def test_equal_answers_take_few_hosts(tmp_path):
    hosts = {name: host("910b4", [], ([], [0]), ([], [0])) for name in "abc"}
    planner = Planner(tmp_path, {**hosts, "z": host("910b4", [], [], [])})
    planner.run([{"count": 12, "min_memory_mb": 1000}])
    assert planner.after() == {("z", phy_id): [QUARTER] * 4 for phy_id in range(3)}


def test_what_takes_no_part_is_listed_and_stays_as_it_is(tmp_path):
    lost = {"count": 1, "phy_ids": [7], "pci_addresses": [], "families": []}
    hosts = {
        "mixed": host("910b4", HALVES, HALVES, HALVES, HALVES, HALVES, [], [], lost_chips=lost),
        "managed": host("910b4", HALVES, other_managers=[{"name": "HAMi", "pid": 7}]),
        "away": {**host("910b4", HALVES), "findings": [{"kind": "unreachable", "text": ""}]},
        "gone": {**host("910b4", HALVES), "in_inventory": False},
        "never": {**host("910b4"), "facts": None},
        "unmatched": host("910b4", HALVES),
        "short": host("910b4", ([], [0]), lost_chips=lost),
    }
    chips = chips_of(hosts["mixed"])
    chips[2]["health"] = "major"
    chips[3].update(partitionable=None, vnpus=None, errors=["no answer"])
    chips[4]["vnpus"][0]["dynamic"] = True
    planner = Planner(tmp_path, hosts)
    planner.layouts = {
        "mixed": [{"chips": 0, "ignore": True}, {"pci": "c1:00.0", "ignore": True}, {"chips": "2-7", "split": 4}],
        "unmatched": [{"family": "310P", "split": 2}],
        "short": [{"split": 1}],
    }
    assert "entry 1 (min_ai_cores 10) gets 4 of 7" in str(planner.run([{"count": 7, "min_ai_cores": 10}]).error)

    summary = planner.run([{"count": 2, "min_ai_cores": 10}])

    assert planner.after() == {("mixed", 5): [HALF, HALF]}
    assert list(planner.written()) == ["mixed"]
    ignored = [rule.get("chips", rule.get("pci")) for rule in planner.written()["mixed"] if "ignore" in rule]
    assert ignored == [7, "0-1", 3, 4, ["0000:c1:00.0"]]
    listed = details(summary)
    for words in ("7 left out: missing", "0-1 left out: ignored", "2 left out: sick", "3 left out", "4 left out"):
        assert f"chip {words}" in listed["mixed"]
    assert {name for name, row in listed.items() if row.startswith("left out")} == {"managed", "away", "gone", "never"}
    assert listed["short"].startswith("chip_unavailable: chip 7")
    assert "unmatched" in listed["unmatched"]
    planner.layouts.update(planner.written())
    assert not planner.run([{"count": 2, "min_ai_cores": 10}]).changed


def test_a_host_counts_but_changes_only_as_far_as_a_rollout_would_let_it(tmp_path):
    chips = [(HALF, None)], QUARTERS, []
    hosts = {name: host("910b4", *chips) for name in ("additive", "frozen", "short")}
    hosts["vm"] = host("910b4", *chips, vnpu_mode="vm")
    hosts["unknown holder"] = host("910b4", [(HALF, None)], (QUARTERS, [0]))
    chips_of(hosts["unknown holder"])[1]["holders"][0]["vnpu_id"] = None
    planner = Planner(tmp_path, hosts)
    planner.policies = {
        "additive": Policy(max_impact=Impact.ADDITIVE),
        "frozen": Policy(max_impact=Impact.NONE),
        "short": Policy(expect_chips=8),
    }

    assert "gets 7 of 8" in str(planner.run([{"count": 8, "template": HALF}]).error)
    summary = planner.run([{"count": 7, "template": HALF}])

    assert set(planner.after()) == {("additive", 0), ("unknown holder", 0)}
    assert "VM mode" in details(summary)["vm"]


def test_only_a_host_whose_layout_would_not_give_the_answer_gets_a_file(tmp_path):
    hosts = {
        "converged": host("910b4", (QUARTERS, range(4))),
        "drifted": host("910b4", (HALVES, [0, 1])),
        "no layout": host("910b4", (QUARTERS, range(4))),
        "pending": host("910b4", []),
        "deferring": host("910b4", [], (HALVES, [0, 1])),
    }
    planner = Planner(tmp_path, hosts)
    planner.layouts = {name: [{"split": 4}] for name in hosts if name != "no layout"}
    planner.policies["deferring"] = Policy(on_busy=OnBusy.DEFER)
    wanted = [{"count": 16, "template": QUARTER}]

    assert planner.run(wanted, check_mode=True).changed
    assert not (tmp_path / "host_vars").exists()
    planner.run(wanted)

    assert set(planner.written()) == {"drifted", "deferring"}
    assert planner.after() == {("deferring", 0): [QUARTER] * 4}
    assert not planner.run(wanted).changed


def test_a_file_of_an_earlier_answer_that_inventory_does_not_use_is_pointed_out(tmp_path):
    planner = Planner(tmp_path, {"a": host("910b4", [])})
    planner.run([{"count": 1, "template": HALF}])
    assert planner.run([{"count": 1, "whole": True}]).notes[-1].endswith("no part of this answer: a.")


def test_files_are_written_for_all_hosts_or_for_none(tmp_path):
    planner = Planner(tmp_path, {name: host("910b4", []) for name in "ab"})
    own = tmp_path / "host_vars/b.yaml"
    own.parent.mkdir()
    own.write_text("rack: 4\n")

    summary = planner.run([{"count": 4, "template": HALF}])

    assert [(row.host, row.reason) for row in summary.rows if row.fails] == [("b", "refused")]
    assert list(own.parent.iterdir()) == [own]


def test_a_shortfall_names_the_fewest_workloads(tmp_path):
    hosts = {"many": host("910b4", ([], [0]), ([], [0])), "one": host("910b4", ([], [0]), ([], [0]), [])}
    for chip in chips_of(hosts["one"])[:2]:
        chip["holders"][0]["container"] = "training"

    summary = Planner(tmp_path, hosts).run([{"count": 6, "template": HALF}])

    assert re.search(r"Only 2 of the 6 .* 1 workload would have to stop", str(summary.error))
    assert table(summary)[-1] == ["one", "pid 4000 (python3 serve.py) in container training", "chip 0, chip 1"]


def test_a_solve_that_runs_out_of_time_says_so(tmp_path, monkeypatch):
    planner = Planner(tmp_path, mixed_fleet(random.Random(1), 40)[1])
    wanted = [{"count": 500, "min_ai_cores": 4}, {"count": 40, "min_ai_cores": 12}]
    assert planner.run(wanted, time_limit=1e-9).error.reason == "timeout"
    assert planner.written() == {}

    # By this clock the first aim takes all the time.
    ticks = iter(range(0, 10**6, 100))
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    summary = planner.run(wanted)
    assert summary.error is None
    assert any("not proven best" in note for note in summary.notes)
    assert planner.plans()
    error = planner.run([{"count": 250, "whole": True}], time_limit=150).error
    assert error.reason == "does_not_fit"
    assert "not proven best" in str(error)


@pytest.mark.parametrize(
    ("layout", "reported"),
    [
        ([{"split": 1}], [1]),
        ([{"chips": "0-1", "split": 1}], [1]),
        ([{"chips": 1, "ignore": True}, {"split": 1}], None),
    ],
)
def test_only_the_users_own_rule_excuses_a_missing_card(tmp_path, layout, reported):
    lost = {"count": 1, "phy_ids": [1], "pci_addresses": [], "families": []}
    planner = Planner(tmp_path, {"a": host("910b4", [], **({} if "0-1" in str(layout) else {"lost_chips": lost}))})
    planner.layouts["a"] = layout
    assert planner.run(None).rows[0].outcome == ("chip_unavailable" if reported else "left alone")

    planner.run([{"count": 1, "template": HALF}])

    written = yaml.safe_load((tmp_path / "host_vars/a.yml").read_text())
    assert written["vnpu_layout"][0] == {"chips": 1, "ignore": True}
    assert written.get("ascend_report_missing") == reported


def test_a_file_that_cancels_a_layout_says_so_and_old_facts_are_warned_of(tmp_path):
    def read(hours):
        return {"gathered_at": f"{datetime.now(UTC) - timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"}

    planner = Planner(tmp_path, {"a": host("910b4", HALVES) | read(50), "b": host("910b4", HALVES) | read(23)})
    planner.layouts["a"] = [{"split": 4}]

    summary = planner.run([{"count": 4, "template": HALF}])

    assert details(summary)["a"].endswith(f"differs from the facts, and the file cancels its +4 {QUARTER}, -2 {HALF}")
    assert "read 2 days ago" in summary.notes[0]
    assert summary.notes[1].startswith("Warning: the facts of a are more than a day old. Run report")


def test_a_host_short_of_chips_is_not_ok(tmp_path):
    planner = Planner(tmp_path, {"a": host("910b4", HALVES)})
    planner.policies["a"] = Policy(expect_chips=2)
    assert planner.run([{"count": 1, "template": HALF}]).rows[0].outcome == "chip_unavailable"


def test_a_shortfall_names_an_estimate_and_the_hosts_left_out(tmp_path):
    planner = Planner(tmp_path, {"a": host("910b4", []), "away": {**host("910b4"), "facts": None}})
    message = str(planner.run([{"count": 1, "min_memory_mb": 14336}]).error)
    assert f"{HALF} on 910B4 14049 MB" in message and "add such hardware" not in message
    for wanted in ({"count": 1, "template": "vir02"}, {"count": 9, "min_memory_mb": 1000}):
        message = str(planner.run([wanted]).error)
        assert "left out, and the table says why: away" in message and "estimate" not in message


def test_smaller_live_vnpus_raise_the_estimate(tmp_path):
    planner = Planner(tmp_path, {"a": host("910b4", [(QUARTER, None)])})
    assert planner.run([{"count": 1, "min_memory_mb": 14336}]).error is None


def test_a_folder_that_is_a_file_is_named(tmp_path):
    planner = Planner(tmp_path, {"a": host("910b4", [])})
    planner.folder = tmp_path / "fleet.json"
    with pytest.raises(AscendError, match="capacity_dir must name a folder"):
        planner.run([{"count": 1, "template": HALF}])
