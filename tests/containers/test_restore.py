"""The restore program, run by its unit's command line on nodes that have just booted."""

import time

import pytest

from support.cdi import offered
from support.modules import apply, content, facts, run
from support.restore import finish, install, restore, start

QUICK = ("--timeout", "1.5")
MIXED = [{"chips": 0, "vnpus": ["vir01", "vir02_1c", "vir04_3c", "vir01"]}, {"chips": 1, "split": 2}]
HALVES = [{"split": 2}]


def placed(node):
    return [(vnpu["id"], vnpu["template"], vnpu["vgroup"]) for vnpu in node.vnpus()]


def called(node, word):
    return [call for call in node.calls() if word in call["function"]]


@pytest.fixture
def booted(make_node):
    """booted("910b4") gives a prepared node whose two chips were split before a reboot that replayed nothing."""

    def make(machine, chips=2, **settings):
        node = make_node(machine, chips=chips, replay_duplicates=True, **settings)
        install(node)
        assert apply(node, HALVES, cdi=True)["changed"]
        node.before, node.saved = content(node), node.boot_file.read_bytes()
        node.reboot("none")
        node.clear_calls()
        return node

    return make


def on_chip(node, phy_id):
    return {id: template for id, template in node.before.items() if (id - 100) // 16 == phy_id}


def names(vnpus):
    return [name for id, template in vnpus.items() for name in (str(id), f"{id}-{template}")]


@pytest.mark.parametrize("replay", ["none", "done", "running"])
@pytest.mark.parametrize(("machine", "layout"), [("310p", MIXED), ("910b4", HALVES), ("a3", HALVES)])
@pytest.mark.parametrize("boots", [2, pytest.param(10, marks=pytest.mark.system)])
def test_reboots_leave_the_same_ids_and_each_line_once(make_node, machine, layout, replay, boots):
    node = make_node(machine, chips=2, replay_duplicates=True)
    install(node)
    assert all(vnpu["saved"] for vnpu in apply(node, layout, cdi=True)["vnpus"])
    before = content(node), placed(node) if machine == "310p" else None, node.boot_file.read_bytes(), offered(node)
    for _boot in range(boots):
        node.reboot(replay)
        node.clear_calls()
        process = start(node)
        if replay == "running":
            node.continue_replay(1)
            while not node.calls() and process.poll() is None:
                time.sleep(0.01)
            node.continue_replay()
        assert f"{len(before[0])} of {len(before[0])} saved vNPUs are in place" in finish(process)
        assert (content(node), before[1] and placed(node), node.boot_file.read_bytes(), offered(node)) == before
        assert len(called(node, "create")) == (len(before[0]) if replay == "none" else 0)
        assert (len(called(node, "_init")), called(node, "destroy")) == (1, [])
    assert not apply(node, layout)["changed"]


@pytest.mark.slow
@pytest.mark.parametrize("machine", ["910b4", "a3"])
def test_sharing_returns_too_on_a_node_without_vnpus(make_node, machine):
    node = make_node(machine, chips=2)
    install(node)
    policy = {"multi_die_policy": "independent"} if machine == "a3" else {}
    assert run("npu_settings", node, device_share=True, **policy)["changed"]
    node.reboot("none")
    assert not node.device_share(0)
    assert "device_share of chip 0 is restored" in restore(node)
    assert node.device_share(0) and node.device_share(1) and node.multi_die_policy() == len(policy)

    node.reboot("none")
    node.set_chip(1, state="lost")
    assert "Sharing is not restored on the chips" in restore(node, *QUICK, fails=True)


def test_with_no_saved_line_the_driver_is_not_even_loaded(make_node):
    for node in (make_node("910b4"), make_node("no-npu")):
        install(node)
        assert "No vNPU is saved" in restore(node)
        assert node.calls() == []


@pytest.mark.slow
@pytest.mark.parametrize(("machine", "state"), [("910b4", "dead"), ("310p", "dead"), ("a3", "lost"), ("310p", "gone")])
def test_a_dead_chip_costs_only_its_own_and_they_return_with_it(booted, machine, state):
    node = booted(machine, chips=4 if machine == "a3" else 2)
    node.set_chip(0, state=state)
    journal = restore(node, *QUICK, fails=True)
    assert "on chip 0 was not restored: the driver does not list it" in journal
    assert 100 not in content(node) and on_chip(node, len(node.chips()) - 1).items() <= content(node).items()
    assert (offered(node), node.boot_file.read_bytes()) == (names(content(node)), node.saved)

    node.set_chip(0, state="ok")
    restore(node)
    assert (content(node), offered(node)) == (node.before, names(node.before))


def test_a_driver_and_a_chip_that_start_late_are_waited_for(booted):
    node = booted("310p")
    node.unplug()
    process = start(node, "--timeout", "10")
    assert "Waiting for the driver" in process.stdout.readline()
    node.set_chip(1, state="ok")
    assert "on chip 1" in process.stdout.readline()
    node.set_chip(0, state="ok")
    finish(process)
    assert content(node) == node.before


def test_a_driver_that_cannot_save_is_not_taken_for_a_full_chip(booted):
    node = booted("910b4")
    node.configure(readonly_etc=True)
    said = restore(node, fails=True)
    assert "unable to write /etc" in said and "no room" not in said


def test_a_renamed_template_costs_only_its_own(booted):
    node = booted("910b4-1")
    node.boot_file.write_bytes(node.saved.replace(b"vir10_3c_32g", b"vir10_3c_16g", 2))
    saved = node.boot_file.read_bytes()
    assert "has no template vir10_3c_16g" in restore(node, fails=True)
    assert (content(node), node.boot_file.read_bytes()) == (on_chip(node, 1), saved)
    assert offered(node) == ["0", *names(on_chip(node, 1))] and facts(node)["cdi"]["current"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "mode", "why"),
    [
        ("dcmi_create_vdevice", "hang", "gave no answer"),
        ("dcmi_get_device_info", "hang", "gave no answer"),
        ("dcmi_create_vdevice", "crash", "crashed"),
        ("dcmi_create_vdevice", "lie", "reads back as no vNPU"),
    ],
)
def test_a_driver_that_fails_on_one_chip_costs_only_that_chip(booted, function, mode, why):
    node = booted("910b4")
    node.set_fault(function, mode, chip=0)
    assert why in restore(node, *QUICK, fails=True)
    assert (content(node), node.boot_file.read_bytes()) == (on_chip(node, 1), node.saved)
    assert [name for name in offered(node) if name != "0"] == names(on_chip(node, 1))


@pytest.mark.slow
def test_several_chips_that_hang_do_not_cost_a_later_one(booted):
    node = booted("910b4", chips=3)
    for phy_id in (0, 1):
        node.set_fault("dcmi_create_vdevice", "hang", chip=phy_id)
    assert restore(node, *QUICK, fails=True).count("gave no answer") == 4
    assert content(node) == on_chip(node, 2)


def test_a_driver_that_never_answers_costs_a_bounded_time(booted):
    node = booted("910b4")
    node.set_fault("*", "hang")
    started = time.monotonic()
    assert "dcmi_init gave no answer" in restore(node, "--timeout", "0.5", fails=True)
    assert time.monotonic() - started < 30
    assert (offered(node), node.boot_file.read_bytes()) == ([], node.saved)

    node.clear_faults()
    restore(node)
    assert offered(node) == names(node.before)


@pytest.mark.slow
def test_a_driver_that_is_slow_in_every_call_meets_the_limit_of_the_whole_run(booted):
    node = booted("910b4", chips=8)
    node.configure(call_ms=100)
    assert "the time limit of 3 s was reached" in restore(node, "--timeout", "0.3", fails=True)
    assert node.boot_file.read_bytes() == node.saved


@pytest.mark.slow
def test_an_error_that_passes_and_a_replay_that_never_ends_cost_nothing(booted):
    node = booted("910b4")
    node.reboot("running")
    node.set_fault("dcmi_create_vdevice", "error", code=-8012, nth=1)
    assert "replay has not ended" in restore(node, *QUICK)
    assert content(node) == node.before


def test_bad_lines_stop_no_other_and_are_kept(booted):
    node = booted("310p")
    create = "npu-smi set -t create-vnpu -i 0 -c 0 -f"
    bad = f"0:65535:{create} vir01 -v 65535\n0:105:{create} {'x' * 40} -v 105\n0:106:{create} vir01 -v 106 -g {2**32}\n"
    node.boot_file.write_bytes(node.saved.replace(b"start]\n", b"start]\n# mine\n\xff?\n" + bad.encode()))
    lines = sorted(node.boot_file.read_bytes().splitlines())
    journal = restore(node, fails=True)
    assert "not understood on line 4" in journal and journal.count("that this chip cannot have") == 3
    assert (content(node), sorted(node.boot_file.read_bytes().splitlines())) == (node.before, lines)


@pytest.mark.parametrize(
    "save",
    [
        lambda path, saved: path.write_bytes(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n")),
        lambda path, saved: path.write_bytes(saved.rstrip()),
        lambda path, saved: path.rename(f"{path}.bak"),
    ],
    ids=["from Windows", "no final newline", "only the backup"],
)
def test_a_file_in_another_form_restores_the_same(booted, save):
    node = booted("310p")
    save(node.boot_file, node.saved)
    restore(node)
    assert content(node) == node.before
    assert all(vnpu["saved"] for chip in facts(node)["chips"] for vnpu in chip["vnpus"])


def test_a_file_without_its_mode_line_is_given_one(booted):
    node = booted("310p")
    node.boot_file.write_bytes(node.saved.partition(b"\n")[2])
    assert "must have one vnpu_config_recover line" in restore(node, fails=True)
    assert (content(node), node.boot_file.read_bytes()) == (node.before, node.saved)


def test_lines_that_the_driver_loses_are_written_again(booted):
    node = booted("910b4")
    node.configure(full_etc=True)
    restore(node, *QUICK, fails=True)
    assert node.boot_file.read_bytes() == node.saved


def test_it_neither_destroys_nor_splits_a_chip_in_use(booted):
    node = booted("310p")
    node.create_vnpu(0, "vir01", id=100)
    node.create_vnpu(0, "vir01", id=107)
    node.boot_file.write_bytes(node.saved)
    node.start_workload(1, "mapped")
    journal = restore(node, fails=True)
    assert "vNPU 100 (vir01) has its id" in journal and "chip 1 is in use by pid" in journal
    assert content(node) == {100: "vir01", 101: node.before[101], 107: "vir01"}
    assert offered(node) == [*names(content(node)), "1"]


def test_a_node_whose_driver_was_removed_ends_without_waiting(booted):
    node = booted("310p")
    node.remove_driver()
    node.boot_file.write_bytes(node.saved)
    journal = restore(node, fails=True)
    assert "There is no libdcmi.so" in journal and "Waiting" not in journal
