"""The playbook prepare, on Pythons that have neither pip nor cffi."""

import json
import os
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from support.modules import content
from support.restore import UNIT, restore, unit_command

pytestmark = pytest.mark.slow

VERSION = "{}.{}".format(*sys.version_info)
MACHINE = os.uname().machine
HALVES = {100: "vir04", 101: "vir04_3c"}


@pytest.fixture
def node(fleet, bare_python):
    return fleet.add("node", "310p", chips=1, vnpu_layout=[{"split": 2}], ansible_python_interpreter=bare_python())


@pytest.fixture
def wheel(fleet, cffi_wheel):
    """The node's wheel, in the inventory's wheel folder."""
    (fleet.folder / "wheels").mkdir()
    fleet.vars["prepare_wheel_dir"] = "wheels"
    return Path(shutil.copy(cffi_wheel(VERSION, MACHINE), fleet.folder / "wheels"))


def prepared(node):
    return sorted((node.root / "opt/npufleet/cffi").glob("*"))


def files(node):
    return {path: path.stat().st_mtime_ns for path in (node.root / "opt").rglob("*")}


def test_four_ways_then_undo(fleet, node, wheel):
    assert "npufleet.ascend.prepare" in fleet.run("apply", fails=True)
    assert "changed=1" in fleet.run("prepare", "--check")
    assert files(node) == {}

    fleet.execute(["sh", "-c", 'umask 0 && exec "$@"', "sh", *fleet.command("prepare")])
    before = files(node)
    assert [path for path in before if path.stat().st_mode & 0o022] == []
    wheel.unlink()
    assert "changed=0" in fleet.run("prepare", "--check")
    assert "changed=0" in fleet.run("prepare")
    fleet.run("apply")
    node.reboot("none")
    restore(node)
    assert content(node) == HALVES

    assert "changed=1" in fleet.run("prepare", "--check", prepare_state="absent")
    assert files(node) == before
    assert "changed=1" in fleet.run("prepare", prepare_state="absent")
    assert files(node) == {}
    assert "changed=0" in fleet.run("prepare", prepare_state="absent")
    assert '"reason": "cffi_missing"' in fleet.run("apply", fails=True)


def test_a_node_that_has_cffi_gets_only_the_restore_program_and_one_without_systemd_is_told(fleet, node, wheel):
    shutil.rmtree(node.root / "run/systemd")
    stocked = fleet.add("stocked", "310p", chips=1, prepare_wheel_dir="nowhere")
    declining = fleet.add("declining", "310p", chips=1, prepare_wheel_dir="nowhere", prepare_restore_at_boot="no")
    for options in (["--check"], []):
        output = fleet.run("prepare", *options)
        assert output.count("changed=1") == 2 and "does not run systemd" in output
    assert (len(prepared(node)), (node.root / UNIT).exists()) == (1, False)
    assert (list(files(stocked))[-1].name, (stocked.root / UNIT).exists()) == ("restore.pyz", True)
    assert files(declining) == {}


def test_without_a_folder_the_controller_downloads(fleet, node):
    other = fleet.add(
        "other", "no-npu", ansible_python_interpreter=fleet.host_vars["node"]["ansible_python_interpreter"]
    )
    fleet.env["PIP_LOG"] = str(fleet.folder / "pip.log")
    assert fleet.run("prepare").count("changed=1") == 2
    assert len(prepared(node)) == len(prepared(other)) == 1
    assert (fleet.folder / "pip.log").read_text().count("Successfully downloaded cffi") == 1


def test_a_failed_download_gives_the_cause_and_the_command(fleet, node):
    fleet.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(fleet.folder), PIP_CONFIG_FILE=os.devnull)
    output = fleet.run("prepare", fails=True)
    assert "No matching distribution" in output
    assert "pip download cffi" in output
    assert prepared(node) == []


def test_the_command_in_a_missing_wheels_error_fetches_it(fleet, node):
    fleet.vars["prepare_wheel_dir"] = "my wheels"
    command = shlex.split(re.search(r"run `(.*?)`", fleet.run("prepare", "--check", fails=True))[1])
    assert command[:3] == ["python3", "-m", "pip"]
    fleet.execute([sys.executable, *command[1:]])
    assert "changed=1" in fleet.run("prepare")


def test_a_run_that_is_killed_while_unpacking_leaves_nothing_in_use(fleet, node, wheel):
    python = Path(fleet.host_vars["node"]["ansible_python_interpreter"])
    # The kernel kills the module when it writes a file as large as cffi's library.
    limit = next(python.parents[1].glob("lib/*/site-packages")) / "limit.pth"
    limit.write_text(
        "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); "
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (250000, 250000))\n"
    )
    fleet.run("prepare", fails=True)
    assert [path.suffix for path in prepared(node)] == [".partial"]
    limit.unlink()

    assert '"reason": "cffi_missing"' in fleet.run("apply", fails=True)
    assert "changed=1" in fleet.run("prepare")
    assert [path.suffix for path in prepared(node)] == [""]
    fleet.run("apply")
    assert content(node) == HALVES


def test_a_copy_that_no_longer_loads_is_replaced(fleet, node, wheel):
    fleet.run("prepare")
    library = next(prepared(node)[0].glob("_cffi_backend*.so"))
    whole = library.read_bytes()
    library.write_bytes(b"")
    assert "changed=1" in fleet.run("prepare")
    assert library.read_bytes() == whole


@pytest.mark.parametrize("damage", ["cut short", "garbled", "another machine's"])
def test_a_damaged_wheel_is_named_and_leaves_nothing(fleet, node, wheel, cffi_wheel, damage):
    data = wheel.read_bytes()
    if damage == "cut short":
        data = data[: len(data) // 2]
    elif damage == "garbled":
        with zipfile.ZipFile(wheel) as archive:
            start = max(archive.infolist(), key=lambda entry: entry.file_size).header_offset + 120
        data = data[:start] + b"\xff" * 1000 + data[start + 1000 :]
    else:
        data = cffi_wheel(VERSION, "x86_64" if MACHINE == "aarch64" else "aarch64").read_bytes()
    wheel.write_bytes(data)
    output = fleet.run("prepare", fails=True)
    assert "is damaged, or is not for this node" in output
    assert wheel.name in output
    assert prepared(node) == []


def test_a_folder_that_others_can_write_is_neither_filled_nor_loaded_from(fleet, node, wheel):
    opt = node.root / "opt"
    opt.chmod(0o777)
    for options in (["--check"], []):
        assert f"{opt} can be written by others" in fleet.run("prepare", *options, fails=True)
    assert files(node) == {}

    opt.chmod(0o755)
    fleet.run("prepare")
    prepared(node)[0].chmod(0o775)
    for playbook in ("prepare", "apply"):
        assert f"{prepared(node)[0]} can be written by others" in fleet.run(playbook, fails=True)
    assert content(node) == {}


def test_a_root_that_cannot_take_the_files_is_named(fleet, node, wheel):
    missing = fleet.folder / "missing"
    assert f"{missing} is not a folder" in fleet.run("prepare", fails=True, prepare_root=str(missing))
    assert not missing.exists()
    (node.root / "opt").rmdir()
    (node.root / "opt").touch()
    assert f"Cannot change {node.root}/opt/npufleet/cffi: Not a directory" in fleet.run("prepare", fails=True)


@pytest.mark.system
def test_python_37_with_no_network_then_a_users_playbook_then_an_upgrade(fleet, bare_python, cffi_wheel):
    fleet.use_core("2.16")
    folder = cffi_wheel("3.7", MACHINE).parent
    assert cffi_wheel("3.9", MACHINE).parent == cffi_wheel("3.7", "aarch64").parent == folder
    fleet.vars.update(ansible_python_interpreter=bare_python("python3.7"), prepare_wheel_dir=str(folder))
    node = fleet.add("node", "310p", chips=2, vnpu_layout=[{"chips": 0, "split": 2}])
    task = {"npufleet.ascend.vnpu": {"root": str(node.root), "chip": 1, "template": "vir01"}}
    (fleet.folder / "own.yml").write_text(json.dumps([{"hosts": "ascend", "gather_facts": False, "tasks": [task]}]))

    def offline(playbook, fails=False):
        return fleet.execute(["unshare", "--net", *fleet.command(playbook)], fails)

    for playbook in ("prepare", "apply", "own.yml"):
        assert "changed=1" in offline(playbook)
    node.reboot("none")
    restore(node)
    assert content(node) == {**HALVES, 116: "vir01"}

    fleet.vars["ansible_python_interpreter"] = bare_python("python3.9")
    assert "npufleet.ascend.prepare" in offline("own.yml", fails=True)
    assert "changed=1" in offline("prepare")
    assert "changed=0" in offline("own.yml")
    assert unit_command(node)[0] == fleet.vars["ansible_python_interpreter"]


@pytest.mark.system
@pytest.mark.parametrize("core", ["2.19", "newest"])
def test_a_python_too_old_for_the_controller_is_told_which_core_to_use(fleet, bare_python, core):
    fleet.use_core(core)
    fleet.add("node", "310p", chips=1, vnpu_layout=[{"split": 2}], ansible_python_interpreter=bare_python("python3.7"))
    for playbook in ("prepare", "apply"):
        output = fleet.run(playbook, fails=True)
        assert "is Python 3.7" in output
        assert "pip install 'ansible-core==2.17.*'" in output
        assert "SyntaxError" not in output
