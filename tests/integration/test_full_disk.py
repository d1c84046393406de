"""A full or read-only /etc costs no vNPU and no boot line. The disk is a real, small tmpfs."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from support.modules import SIMULATOR, apply, content, four_ways, refused, run, snapshot
from support.promises import Before, saved_ids

RESPLIT, ADDITIVE = [{"chips": 0, "split": 4}], [{"chips": 0, "vnpus": ["vir04", "vir02"]}]
FILL = {
    "blocks": "cat /dev/zero >> {0}/filler",
    "inodes": "n=0; while touch {0}/filler$$.$n; do n=$((n + 1)); done",
}


class Disk:
    """A tmpfs in a namespace of its own, which takes a folder's place through /proc."""

    def __init__(self, folder, shell):
        self.folder, self.shell, self.point = folder, shell, folder.with_name(f"{folder.name}.mount")
        folder.rename(self.point)
        self.mount("-t tmpfs -o size=256k,nr_inodes=40,mode=755 none")
        inside = Path(f"/proc/{shell.pid}/root{self.point}")
        shutil.copytree(self.point, inside, dirs_exist_ok=True, symlinks=True)
        folder.symlink_to(inside)

    def mount(self, options):
        print(f"mount {options} {self.point}; echo $?", file=self.shell.stdin, flush=True)
        assert self.shell.stdout.readline() == "0\n"

    def filling(self, what):
        return f"({FILL[what].format(self.folder)}) 2> /dev/null; true"

    def spoil(self, how):
        if how == "read-only":
            self.mount("-o remount,bind,ro")
        else:
            subprocess.run(self.filling(how), shell=True, check=True)


@pytest.fixture
def disk():
    with contextlib.ExitStack() as stack:
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh"]
        shell = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        yield lambda folder: Disk(folder, shell)


@pytest.fixture
def node(make_node):
    """The layouts leave chip 1 alone."""
    node = make_node("310p")
    node.create_vnpu(0, "vir04")
    node.create_vnpu(1, "vir02")
    node.boot_file.write_bytes(b"# mine\n" + node.boot_file.read_bytes())
    return node


@pytest.mark.parametrize("how, words", [("blocks", "is full"), ("inodes", "out of inodes"), ("read-only", "read-only")])
def test_any_change_is_refused_first_with_or_without_persist(node, disk, how, words):
    disk(node.root / "etc").spoil(how)
    for persist in (True, False):
        for layout in (RESPLIT, ADDITIVE, [{"split": 1}]):
            assert words in refused("boot_file", "vnpu_layout", node, layout=layout, persist=persist)["msg"]
        refused("boot_file", "vnpu", node, chip=0, template="vir02", persist=persist)
    converged = apply(node, [{"chips": 0, "vnpus": ["vir04"]}])
    assert (converged["failed"], converged["changed"]) == (False, False)


@pytest.mark.parametrize("machine", ["310p", "a3"])
def test_without_persist_a_driver_that_will_not_write_needs_no_disk(make_node, disk, machine):
    node = make_node(machine, chips=2)
    if machine == "310p":
        run("npu_settings", node, vnpu_recover=False)
    disk(node.root / "etc").spoil("read-only")
    four_ways("vnpu_layout", node, layout=[{"split": 2}], persist=False)


@pytest.mark.parametrize("folder", ["run", "run/vnpu_cfg_lock"])
@pytest.mark.parametrize("how", ["inodes", "read-only"])
def test_a_lock_that_cannot_be_made_is_refused_first(node, disk, folder, how):
    (node.root / "run/vnpu_cfg_lock/vnpu_cfg_lock_flag").unlink()
    disk(node.root / folder).spoil(how)
    assert "lock" in refused("boot_file", "vnpu_layout", node, layout=RESPLIT)["msg"]


def test_a_folder_in_the_place_of_the_drivers_backup_is_refused_first(node):
    (node.root / "etc/vnpu.cfg.bak").mkdir()
    refused("boot_file", "vnpu_layout", node, layout=RESPLIT, persist=False)


def test_check_mode_leaves_no_trace_in_etc(node):
    before = (node.root / "etc").stat().st_mtime_ns
    assert apply(node, RESPLIT, check=True)["changed"]
    assert (node.root / "etc").stat().st_mtime_ns == before


@pytest.mark.parametrize("persist", [True, False])
@pytest.mark.parametrize("what", FILL)
@pytest.mark.parametrize(
    "function, nth",
    [("dcmi_set_destroy_vdevice", 1), ("dcmi_create_vdevice", 2), ("dcmi_create_vdevice", 4), ("*", None)],
)
def test_a_disk_that_fills_in_mid_change_loses_nothing(node, disk, persist, what, function, nth):
    """With "*", something takes each block or inode that comes free once vNPU 100 has gone."""
    filling = disk(node.root / "etc").filling(what)
    then = filling if nth else f"[ -e {node.root}/dev/vdavinci100 ] || {filling}"
    node.set_fault(function, "run", nth=nth, then=then)
    before = Before(node)
    result = apply(node, RESPLIT, persist=persist)
    before.check(result)
    assert result.get("rolled_back", True), result
    assert node.boot_file.read_bytes().startswith(b"# mine\nvnpu_config_recover:enable\n")
    assert saved_ids(node) >= (set(content(node)) if persist or result["failed"] else {116})
    assert list(snapshot(node)[1]) == ["vnpu.cfg"]


@pytest.mark.system
@pytest.mark.parametrize("name", ["etc/vnpu.cfg", "etc/vnpu.cfg.bak"])
def test_a_file_that_is_a_mount_point_is_refused_first(node, name):
    path = node.root / name
    path.touch()
    subprocess.run(["mount", "--bind", path, path], check=True)
    try:
        for persist in (True, False):
            assert "mount point" in refused("boot_file", "vnpu_layout", node, layout=RESPLIT, persist=persist)["msg"]
    finally:
        subprocess.run(["umount", path], check=True)


@pytest.mark.system
@pytest.mark.parametrize("name", ["etc", "etc/vnpu.cfg"])
@pytest.mark.parametrize("attribute", "ai")
def test_an_append_only_or_immutable_file_or_folder_is_refused_first(node, name, attribute):
    etc, aside = node.root / "etc", node.root / "aside"
    shutil.copytree(etc, aside)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", etc], check=True)
    try:
        shutil.copytree(aside, etc, dirs_exist_ok=True)
        subprocess.run(["chattr", f"+{attribute}", node.root / name], check=True)
        refused("boot_file", "vnpu_layout", node, layout=RESPLIT)
    finally:
        subprocess.run(["umount", etc], check=True)


@pytest.mark.parametrize("persist", [True, False])
@pytest.mark.parametrize("setting", ["readonly_etc", "full_etc"])
def test_a_driver_that_alone_cannot_write_costs_no_vnpu_and_no_line(node, setting, persist):
    before = content(node), node.boot_file.read_bytes()
    node.configure(**{setting: True})
    result = apply(node, RESPLIT, persist=persist)
    assert (result["failed"], result["rolled_back"], content(node), node.boot_file.read_bytes()) == (
        True,
        True,
        *before,
    )


@pytest.mark.parametrize("function, destroys", [("dcmi_set_destroy_vdevice", 1), ("dcmi_create_vdevice", 2)])
def test_a_driver_that_loses_its_file_in_mid_change_destroys_no_more_and_all_comes_back(node, function, destroys):
    node.create_vnpu(0, "vir01")
    before = content(node), node.boot_file.read_bytes()
    node.set_fault(function, "run", nth=1, then=f"{SIMULATOR} configure {node.root} readonly_etc=true")
    node.clear_calls()
    result = apply(node, RESPLIT)
    assert (result["rolled_back"], content(node), node.boot_file.read_bytes()) == (True, *before)
    assert [call["function"] for call in node.calls()].count("dcmi_set_destroy_vdevice") == destroys
