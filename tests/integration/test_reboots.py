"""What is reported is what comes back after a reboot."""

import fcntl
import os
import threading

import pytest

from support.modules import apply, content, facts, four_ways, refused, run, snapshot
from support.restore import install

HALVES = [{"chips": 0, "split": 2}]
MODE, START, END = "vnpu_config_recover:enable\n", "[vnpu-config start]\n", "[vnpu-config end]\n"
OTHER = "1:116:npu-smi set -t create-vnpu -i 5 -c 0 -f vir02 -v 116 -g 0\n"
GOOD = MODE + START + OTHER + END


@pytest.fixture
def node(make_node):
    """Chip 1, which the layout leaves alone, has a saved vNPU."""
    node = make_node("310p")
    node.create_vnpu(1, "vir02")
    node.boot_file.write_text(GOOD)
    return node


def survives_a_reboot(node, layout):
    def live():
        return [(vnpu["id"], vnpu["template"], vnpu["vgroup"]) for vnpu in node.vnpus()]

    before = live()
    node.reboot()
    again = apply(node, layout)
    return live() == before and not again["failed"] and not again["changed"]


@pytest.mark.parametrize("machine", ["310p-sparse", "300i-duo", "910-32core", "910b4", "910b4-1-old"])
def test_the_same_vnpus_come_back_with_the_same_ids(make_node, machine):
    node = make_node(machine)
    apply(node, [{"split": 2}])
    assert all(vnpu["saved"] for vnpu in apply(node, [{"split": 4}])["vnpus"])
    assert survives_a_reboot(node, [{"split": 4}])


UNDERSTOOD = {
    "no final newline": GOOD[:-1],
    "CRLF": GOOD.replace("\n", "\r\n"),
    "byte order mark": f"\ufeff{GOOD}",
    "start marker first": START + OTHER + END + MODE,
    "space after the colon": GOOD.replace(":enable", ": enable"),
    "recovery off": GOOD.replace("enable", "disable"),
    "comment and blank line": MODE + START + "# mine\n\n" + OTHER + END,
}


@pytest.mark.parametrize("form", UNDERSTOOD)
@pytest.mark.parametrize("converged", [False, True])
def test_a_file_that_is_clear_is_mended_without_touching_a_vnpu(node, form, converged):
    if converged:
        apply(node, HALVES)
    before = node.vnpus()
    node.boot_file.write_bytes(UNDERSTOOD[form].encode())
    result = four_ways("vnpu_layout", node, layout=HALVES)
    assert result["impact"] == ("none" if converged else "disruptive")
    assert all(vnpu in node.vnpus() for vnpu in before)
    assert node.boot_file.read_text().startswith(MODE + START)
    assert ("# mine" in node.boot_file.read_text()) == ("# mine" in UNDERSTOOD[form])
    assert node.boot_file.stat().st_mode & 0o777 == 0o600
    assert survives_a_reboot(node, HALVES)


def test_complete_lines_in_a_form_that_boot_ignores_are_not_called_saved(node):
    apply(node, HALVES)
    node.boot_file.write_bytes(node.boot_file.read_bytes().replace(b"\n", b"\r\n"))
    assert [vnpu["saved"] for vnpu in facts(node)["chips"][0]["vnpus"]] == [False, False]
    four_ways("vnpu_layout", node, layout=HALVES)
    assert survives_a_reboot(node, HALVES)


def test_recovery_is_turned_on_even_if_all_lines_are_there(node):
    apply(node, HALVES)
    complete = node.boot_file.read_text()
    node.boot_file.write_text(complete.replace("enable", "disable"))
    assert "recovery is off" in four_ways("vnpu_layout", node, layout=HALVES, diff=True)["diff"]["before"]
    assert node.boot_file.read_text() == complete


@pytest.mark.parametrize(
    "text",
    [
        "garbage\n",
        START + OTHER + END,
        MODE,
        MODE + START + OTHER,
        MODE + START + "junk\n" + END,
        MODE + START + END + OTHER,
        MODE + MODE.replace("en", "dis") + START + END,
        GOOD.replace("-v 116", "-v 117"),
        GOOD + "#" * (1 << 20),
    ],
    ids=range(9),
)
def test_a_file_that_is_not_understood_is_reported_and_left_as_it_is(node, text):
    node.boot_file.write_text(text)
    assert "vnpu.cfg" in refused("boot_file", "vnpu_layout", node, layout=HALVES)["msg"]
    assert facts(node)["chips"][1]["vnpus"][0]["saved"] is None


def test_a_linked_file_is_refused_since_boot_ignores_it(node):
    node.boot_file.rename(node.root / "etc/elsewhere")
    node.boot_file.symlink_to("elsewhere")
    assert "not a plain file" in refused("boot_file", "vnpu_layout", node, layout=HALVES)["msg"]


@pytest.mark.system
def test_a_file_of_another_owner_is_refused_since_boot_ignores_it(node):
    os.chown(node.boot_file, 0, 65534)
    assert "chown root:root" in refused("boot_file", "vnpu_layout", node, layout=HALVES)["msg"]


@pytest.mark.parametrize("empty", [False, True])
@pytest.mark.parametrize("persist", [True, False])
def test_the_backup_is_used_when_a_kill_left_only_that(node, empty, persist):
    node.boot_file.rename(f"{node.boot_file}.bak")
    if empty:
        node.boot_file.touch()
    four_ways("vnpu_layout", node, layout=HALVES, persist=persist)
    assert OTHER in node.boot_file.read_text()
    assert survives_a_reboot(node, HALVES)


def test_check_mode_does_not_create_a_missing_file(make_node):
    node = make_node("310p")
    node.boot_file.unlink()
    four_ways("vnpu_layout", node, layout=HALVES)
    assert survives_a_reboot(node, HALVES)


def test_stale_lines_go_from_managed_chips_alone(node):
    node.destroy_vnpu(116)
    node.boot_file.write_text(MODE + START + OTHER.replace("1:116", "0:103").replace("116", "103") + OTHER + END)
    assert four_ways("vnpu_layout", node, layout=[{"chips": 0, "split": 1}])["impact"] == "none"
    assert node.boot_file.read_text() == GOOD


def test_a_new_vnpu_takes_the_id_of_its_boot_line_and_has_one_line(node):
    node.boot_file.write_text(MODE + START + "0:105:npu-smi set -t create-vnpu -i 4 -c 0 -f vir04 -v 105 -g 0\n" + END)
    four_ways("vnpu_layout", node, layout=HALVES)
    assert content(node) == {101: "vir04_3c", 105: "vir04", 116: "vir02"}
    assert node.boot_file.read_text().count("0:105:") == 1


def test_undeclared_slices_that_recovery_brought_back_are_drift_and_are_pruned_for_good(node):
    node.reboot()
    assert four_ways("vnpu_layout", node, layout=[{"split": 1}])["chips"][1]["destroyed"][0]["id"] == 116
    assert survives_a_reboot(node, [{"split": 1}])


def test_without_persist_the_file_is_neither_checked_nor_mended(node):
    off = GOOD.replace("enable", "disable") + "junk\n"
    node.boot_file.write_text(off)
    four_ways("vnpu_layout", node, layout=HALVES, persist=False)
    assert node.boot_file.read_text() == off


def test_whole_chips_leave_recovery_off_for_a_dynamic_manager(make_node):
    node = make_node("310p")
    run("npu_settings", node, vnpu_recover=False)
    node.create_vnpu(0, "vir04")
    four_ways("vnpu_layout", node, layout=[{"split": 1}])
    assert facts(node)["vnpu_recover"] is False


def test_a_driver_without_recovery_gets_a_warning_and_saved_false(make_node):
    node = make_node("a3", chips=2)
    before = node.boot_file.read_bytes()
    result = four_ways("vnpu_layout", node, layout=HALVES)
    assert [vnpu["saved"] for vnpu in result["vnpus"]] == [False, False]
    assert "does not restore vNPUs at boot" in result["warnings"][0]
    assert node.boot_file.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "module, arguments",
    [("vnpu_layout", {"layout": HALVES}), ("vnpu_selftest", {"chip": 0}), ("npu_settings", {"vnpu_recover": True})],
)
def test_a_read_only_etc_is_refused_before_any_change(node, fleet, module, arguments):
    node.boot_file.write_text(GOOD.replace("enable", "disable"))
    before = snapshot(node)
    fleet.host_vars["npu"] = {}
    task = {f"npufleet.ascend.{module}": {"root": str(node.root), **arguments}}
    fleet.write("play.yml", [{"hosts": "npu", "gather_facts": False, "tasks": [task]}])
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    namespace = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, str(node.root / "etc")]
    output = fleet.execute([*namespace, *fleet.command("play.yml")], fails=True)
    assert '"reason": "boot_file"' in output and "is read-only" in output
    assert (snapshot(node), node.changing_calls()) == (before, [])


def test_a_boot_file_that_cannot_be_mended_afterwards_undoes_the_change(node):
    node.boot_file.write_text(GOOD.replace("enable", "disable"))
    before = snapshot(node)
    (node.root / "etc/vnpu.cfg.npufleet").mkdir()
    result = apply(node, HALVES)
    assert (result["reason"], result["rolled_back"], snapshot(node)) == ("boot_file", True, before)


def test_an_edit_waits_for_the_vendors_lock(node):
    node.configure(lock_wait_ms=20)
    node.boot_file.write_text(MODE + START + END)
    seen = []
    with (node.root / "run/vnpu_cfg_lock/vnpu_cfg_lock_flag").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        timer = threading.Timer(1, lambda: (seen.append(node.boot_file.read_text()), fcntl.lockf(lock, fcntl.LOCK_UN)))
        timer.start()
        result = apply(node, [{"chips": 1, "vnpus": ["vir02"]}])
        timer.join()
    assert (seen, result["vnpus"][0]["saved"]) == ([MODE + START + END], True)


def test_a_run_during_boot_replay_waits_for_it(node):
    pid = node.start_process(["/bin/bash", "/usr/local/Ascend/driver/script/vnpu_config_recover.sh", "0"])
    assert "restoring vNPUs" in refused("timeout", "vnpu_layout", node, layout=HALVES, timeout=0.3)["msg"]
    assert node.calls() == []
    timer = threading.Timer(0.5, lambda: (node.create_vnpu(0, "vir04", id=104), node.stop_process(pid)))
    timer.start()
    result = apply(node, HALVES)
    timer.join()
    assert [vnpu["id"] for vnpu in result["chips"][0]["kept"]] == [104]


@pytest.mark.slow
def test_an_edit_gives_up_on_a_vendors_lock_that_is_never_released(node):
    node.configure(lock_wait_ms=20)
    node.boot_file.write_text(MODE + START + END)
    with (node.root / "run/vnpu_cfg_lock/vnpu_cfg_lock_flag").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        result = apply(node, [{"chips": 1, "vnpus": ["vir02"]}])
    assert (result["reason"], node.boot_file.read_text()) == ("boot_file", MODE + START + END)
    assert "Another process keeps" in result["msg"]


def test_a_file_that_someone_spoils_in_mid_run_is_left_as_it_is(node):
    node.boot_file.write_text(MODE + START + END)
    node.set_fault("dcmi_get_vnpu_config_recover_mode", "run", then=f"echo notes > {node.boot_file}")
    result = apply(node, [{"chips": 1, "vnpus": ["vir02"]}])
    assert (result["reason"], node.boot_file.read_text()) == ("boot_file", "notes\n")


def test_a_driver_that_crashes_over_its_recovery_is_not_asked_to_change(node):
    node.set_fault("dcmi_get_vnpu_config_recover_mode", "crash")
    assert (apply(node, HALVES).get("reason"), node.changing_calls()) == ("driver_error", [])


@pytest.mark.parametrize(
    "module, arguments", [("vnpu_selftest", {"chip": 0}), ("npu_settings", {"vnpu_recover": True})]
)
def test_the_other_modules_lose_no_line_of_a_lone_backup(node, module, arguments):
    node.boot_file.unlink()
    node.boot_file.with_name("vnpu.cfg.bak").write_text(GOOD.replace("enable", "disable"))
    assert not run(module, node, **arguments)["failed"]
    assert OTHER in node.boot_file.read_text()


NOTED = (
    b"# above the mode\n" + MODE.encode() + "# 保留 \t此行\r\n\n".encode("gbk") + START.encode() + b"  # for 100\n"
    b"0:100:npu-smi set -t create-vnpu -i 4 -c 0 -f vir02 -v 100 -g 0\n# for 116\n" + OTHER.encode() + END.encode()
    + b"# below \xff\n"
)  # fmt: skip


@pytest.mark.parametrize("tidy", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_comments_keep_their_place_and_their_bytes(node, tidy, fails):
    node.create_vnpu(0, "vir02")
    typed = NOTED.replace(b"enable\n", b" enable\r\n")[:-1] if tidy else NOTED
    node.boot_file.write_bytes(typed)
    if fails:
        node.set_fault("dcmi_create_vdevice", "error", nth=1)
    assert apply(node, [{"chips": 0, "vnpus": ["vir04"]}])["failed"] == fails
    assert node.boot_file.read_bytes() == (typed if fails else NOTED.replace(b"vir02 -v 100", b"vir04 -v 100"))
    assert not apply(node, [{"chips": 0, "vnpus": ["vir04"]}], check=True)["changed"] or fails


def doubled(node):
    node.configure(replay_duplicates=True)
    node.reboot()
    return [line for line in node.boot_file.read_text().splitlines() if "npu-smi" in line]


def test_doubled_lines_are_drift_and_those_of_an_ignored_chip_are_left(node):
    apply(node, HALVES)
    assert len(doubled(node)) == 6
    assert facts(node)["boot_file"]["doubled_ids"] == [100, 101, 116]
    result = four_ways("vnpu_layout", node, layout=HALVES)
    assert (result["impact"], len(result["drift"])) == ("none", 2)
    assert "copies of the lines of vNPU 116" in result["warnings"][0]
    assert [node.boot_file.read_text().count(f":{each}:") for each in (100, 101, 116)] == [1, 1, 2]
    four_ways("vnpu_layout", node, layout=[*HALVES, {"vnpus": ["vir02"]}])
    assert facts(node)["boot_file"]["doubled_ids"] == []


@pytest.mark.slow
def test_a_replay_that_only_retries_copies_delays_a_change_but_not_a_converged_node(node):
    apply(node, HALVES)
    doubled(node)
    node.start_process(["/bin/bash", "/usr/local/Ascend/driver/script/vnpu_config_recover.sh", "0"])
    refused("timeout", "vnpu_layout", node, layout=[{"split": 1}], timeout=0.5)
    layout = [*HALVES, {"vnpus": ["vir02"]}]
    assert [apply(node, layout, timeout=20).get("changed") for _ in range(2)] == [True, False]


@pytest.mark.parametrize("text", [START + OTHER + END, GOOD + "junk\n"], ids=["no mode line", "junk"])
def test_without_persist_a_file_that_could_not_be_put_back_is_refused(node, text):
    node.boot_file.write_text(text)
    assert "persist: false" in refused("boot_file", "vnpu_layout", node, layout=HALVES, persist=False)["msg"]
    assert not apply(node, [{"chips": 1, "vnpus": ["vir02"]}], persist=False)["failed"]


def test_without_persist_a_mode_line_that_the_driver_cannot_find_is_mended(node):
    node.boot_file.write_bytes(f"\ufeff{GOOD}".encode())
    assert all(vnpu["saved"] for vnpu in four_ways("vnpu_layout", node, layout=HALVES, persist=False)["vnpus"])


def test_lines_that_nothing_replays_are_not_called_saved(node):
    node.configure(boot_script="open")
    result = four_ways("vnpu_layout", node, layout=HALVES)
    assert [vnpu["saved"] for vnpu in result["vnpus"]] == [False] * 3
    assert "npufleet.ascend.prepare" in result["warnings"][0]
    assert ":100:" in node.boot_file.read_text()


def test_with_our_unit_the_modules_keep_the_lines_that_the_driver_does_not(make_node):
    node = make_node("a3", chips=2)
    apply(node, HALVES)
    (node.root / "etc/systemd/system").mkdir(parents=True, exist_ok=True)
    assert install(node)["changed"]
    for split, ids in ((2, {100, 101}), (4, {100, 101, 102, 103}), (1, set())):
        result = four_ways("vnpu_layout", node, layout=[{"chips": 0, "split": split}])
        assert ({vnpu["id"] for vnpu in result["vnpus"] if vnpu["saved"]}, result["warnings"]) == (ids, [])
        found = facts(node)
        assert ({line["id"] for line in found["boot_file"]["lines"]}, found["vnpu_recover"]) == (ids, None)
