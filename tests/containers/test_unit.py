"""Installing the restore program and its unit, and telling who restores."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.modules import facts, run
from support.programs import find
from support.restore import PROGRAM, UNIT, install

LINK = f"etc/systemd/system/multi-user.target.wants/{os.path.basename(UNIT)}"
REPLAY = "/usr/local/Ascend/driver/script/vnpu_config_recover.sh"


def restored_by(node):
    return facts(node)["boot_file"]["restored_by"]


def installed(node):
    return [name for name in (PROGRAM, UNIT, LINK) if os.path.lexists(node.root / name)]


@pytest.fixture
def node(make_node):
    return make_node("310p", chips=1, boot_script="open")


@pytest.mark.parametrize("removal", [{"restore_at_boot": False}, {"state": "absent"}])
def test_four_ways_then_removal(node, removal):
    assert not run("cffi_backend", node)["changed"]
    assert install(node, check=True)["changed"] and installed(node) == []
    assert [install(node, check=check)["changed"] for check in (False, True, False)] == [True, False, False]
    assert not run("cffi_backend", node)["changed"]
    assert run("cffi_backend", node, check=True, **removal)["changed"] and restored_by(node) == "unit"
    assert [run("cffi_backend", node, **removal)["changed"] for _run in range(2)] == [True, False]
    assert (installed(node), restored_by(node), (node.root / "opt/npufleet").exists()) == ([], None, False)


def _mask(root):
    (root / UNIT).unlink()
    (root / UNIT).symlink_to(os.devnull)


@pytest.mark.parametrize(
    ("damage", "then"),
    [
        (lambda root: zipfile.ZipFile(root / PROGRAM, "w").close(), "unit"),
        (lambda root: os.truncate(root / PROGRAM, 100), None),
        (lambda root: (root / UNIT).write_text((root / UNIT).read_text().replace("ExecStart=", "ExecStart=/x")), None),
        (lambda root: (root / PROGRAM).chmod(0o666), "unit"),
        (lambda root: (root / PROGRAM).unlink(), None),
        (lambda root: (root / LINK).unlink(), None),
        (_mask, None),
    ],
)
def test_what_differs_is_replaced(node, damage, then):
    install(node)
    whole = [(node.root / name).read_bytes() for name in (PROGRAM, UNIT)]
    damage(node.root)
    assert restored_by(node) == then
    assert [install(node)["changed"] for _run in range(2)] == [True, False]
    assert ([(node.root / name).read_bytes() for name in (PROGRAM, UNIT)], restored_by(node)) == (whole, "unit")


def test_a_node_without_systemd_is_told_what_to_run(node):
    shutil.rmtree(node.root / "run/systemd")
    result = install(node)
    assert not result["failed"] and f"`{sys.executable} /{PROGRAM}`" in result["warnings"][0]
    assert (installed(node), restored_by(node)) == ([PROGRAM], None)


def test_root_is_given_no_program_in_a_folder_that_others_can_write(node):
    (node.root / "opt").chmod(0o777)
    assert (install(node)["reason"], installed(node)) == ("permission", [])


def test_the_program_has_no_ansible_and_no_time_in_it(node):
    install(node)
    with zipfile.ZipFile(node.root / PROGRAM) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert [name for name in archive.namelist() if re.search(rb"(from|import) ansible", archive.read(name))] == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f'{REPLAY} "$1" &', "driver"),
        (f'if [ -f {REPLAY} ]; then\n  bash {REPLAY} "$1" # restore\nfi', "driver"),
        (f'[ $# -eq 1 ] && nohup {REPLAY} "$1"', "driver"),
        (f"#{REPLAY} $1\n  # {REPLAY}\ntrue # {REPLAY}", None),
        (f'[ -f {REPLAY} ] && echo "{REPLAY} is not run"', None),
    ],
)
def test_the_driver_restores_only_if_its_boot_script_calls_the_replay(node, script, expected):
    path = node.root / "usr/bin/device_boot_init.sh"
    path.unlink()
    path.write_text(f"#!/bin/bash\n{script}\n")
    assert restored_by(node) == expected


@pytest.mark.system
def test_systemd_accepts_the_unit(node):
    install(node)
    command = [find("systemd-analyze"), "verify", "--man=no", node.root / UNIT]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    settings = re.findall(r"^(\w+)=(.*)", (node.root / UNIT).read_text(), re.MULTILINE)
    before = " ".join(value for name, value in settings if name == "Before").split()
    assert {f"{name}.service" for name in ("docker", "containerd", "kubelet", "podman-restart")} < set(before)
    assert not any("ssh" in name for name in before) and "RequiredBy" not in dict(settings)
    assert int(dict(settings)["TimeoutStartSec"]) < 900
