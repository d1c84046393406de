"""The collection as a user gets it, far from the checkout."""

import re
import tarfile

import pytest

from npusim import Node
from support.fleet import PROGRAMS, REPOSITORY
from support.modules import content

HALVES = {100: "vir04", 101: "vir04_3c"}


def install(fleet, source):
    folder = fleet.folder / "installed"
    fleet.env["ANSIBLE_COLLECTIONS_PATH"] = str(folder)
    fleet.execute([PROGRAMS / "ansible-galaxy", "collection", "install", source])
    return folder / "ansible_collections/npufleet/ascend"


def test_installed_from_git_it_converges_a_node(fleet):
    install(fleet, f"git+{REPOSITORY.as_uri()}")
    node = fleet.add("node", "310p", chips=1, vnpu_layout=[{"split": 2}])
    fleet.run("apply")
    assert content(node) == HALVES


@pytest.mark.slow
def test_installed_from_the_checkout_as_the_readme_says_it_is_found_from_any_folder(fleet):
    del fleet.env["ANSIBLE_COLLECTIONS_PATH"]
    fleet.execute(["sh", "-c", 'cd "$0" && "$1" collection install .', REPOSITORY, PROGRAMS / "ansible-galaxy"])
    node = fleet.add("node", "310p", chips=1, vnpu_layout=[{"split": 2}])
    fleet.run("apply")
    assert content(node) == HALVES


def test_installed_from_the_tarball_it_builds_the_simulator_and_converges_a_node(fleet, tarball):
    simulator = install(fleet, tarball) / "native/simulator"
    assert not (simulator / "build").exists()
    root = fleet.folder / "rehearsal"
    fleet.execute([simulator / "npu-sim", "create", root, "310p", "--chips", "1"])
    assert (simulator / "build/libdcmi.so").is_file()

    fleet.host_vars["node"] = {"ascend_root": str(root), "vnpu_layout": [{"split": 2}]}
    fleet.run("apply")
    assert content(Node(root)) == HALVES
    assert "vir04_3c" in fleet.execute([simulator / "npu-sim", "show", root])


def test_the_tarball_has_no_cache_or_build_output(make_node, tarball):
    make_node("310p")  # so that the checkout has build output
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    unwanted = re.compile(r"(^|/)(\.(?!keep$)[^/]+|__pycache__|build|demo)(/|$)|\.(pyc|o|so|gz|whl)$")
    assert [name for name in names if unwanted.search(name)] == []
    assert {"COPYING", "CHANGELOG.md", "Makefile", "meta/execution-environment.yml", "tools/demo.py"} <= set(names)


@pytest.mark.system
def test_the_demo_runs_from_an_installed_copy_and_keeps_edits(fleet, tarball):
    """System, since the demo installs its own ansible-core. Its folder has an awkward name, and anyone may write it."""
    fleet.folder = fleet.folder / "shared folder"
    fleet.folder.mkdir()
    fleet.folder.chmod(0o777)
    home = install(fleet, tarball)
    command = ["sh", "-c", 'umask 0 && cd "$0" && MAKEFLAGS= make demo', home]

    output = fleet.execute(command)
    steps = output.split("\n=== ")[1:]
    assert "4 changed, 2 ok" in steps[0] and "6 ok" in steps[1], output
    assert "116: pid 4000 (python3 serve.py)" in steps[2] and "1 changed, 1 deferred" in steps[3], output
    assert "infer1" in (home / "demo/report/fleet.html").read_text()

    layout = home / "demo/inventory/group_vars/ascend.yml"
    edited = layout.read_text().replace("vnpus: {vir04: 1, vir02: 1, vir02_1c: 1}", "split: 2")
    layout.write_text(edited)
    fleet.execute(command)
    assert layout.read_text() == edited
    assert set(content(Node(home / "demo/nodes/edge1")).values()) == set(HALVES.values())
