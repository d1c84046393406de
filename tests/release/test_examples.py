"""Every EXAMPLES block runs as written, on a simulated 310P. That of kubernetes_node is in its own tests."""

import ast
import json
import re

import pytest
import yaml

from support.fleet import REPOSITORY
from support.modules import content

PLUGINS = sorted(path for kind in ("modules", "filter") for path in (REPOSITORY / "plugins" / kind).glob("[!_]*.py"))


def constant(path, name):
    assignments = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign))
    return yaml.safe_load(next(node.value.value for node in assignments if node.targets[0].id == name))


def play(fleet, node, tasks, **defaults):
    root = {"root": str(node.root)}
    module_defaults = {"group/npufleet.ascend.all": {**root, **defaults}, "npufleet.ascend.cffi_backend": root}
    text = json.dumps([{"hosts": "ascend", "gather_facts": False, "module_defaults": module_defaults, "tasks": tasks}])
    (fleet.folder / "play.yml").write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", [path for path in PLUGINS if path.stem != "kubernetes_node"], ids=lambda path: path.stem
)
def test_examples_run(fleet, path):
    node = fleet.add("node", "310p", chips=2, vnpu_layout=[{"split": 2}])
    tasks = constant(path, "EXAMPLES")
    play(fleet, node, tasks)

    output = fleet.run("play.yml")
    assert int(re.search(r"ok=(\d+)", output)[1]) >= sum("when" not in task for task in tasks) > 0, output


def test_every_action_has_its_page():
    actions = {path.stem for path in (REPOSITORY / "plugins/action").glob("*.py")}
    assert actions <= {path.stem for path in PLUGINS}


def test_the_action_group_has_every_module_that_takes_the_node_options():
    group = yaml.safe_load((REPOSITORY / "meta/runtime.yml").read_text())["action_groups"]["all"]
    fragments = {path.stem: constant(path, "DOCUMENTATION").get("extends_documentation_fragment") for path in PLUGINS}
    assert sorted(group) == sorted(name for name, used in fragments.items() if "npufleet.ascend.node" in (used or ()))


def test_the_action_group_sets_defaults(fleet):
    node = fleet.add("node", "310p", chips=1)
    tasks = [{"npufleet.ascend.vnpu_layout": {"layout": [{"split": 2}]}}]
    play(fleet, node, tasks, timeout=-1)
    assert "timeout must be above 0" in fleet.run("play.yml", fails=True)
    play(fleet, node, tasks, timeout=60)
    fleet.run("play.yml")
    assert content(node) == {100: "vir04", 101: "vir04_3c"}
