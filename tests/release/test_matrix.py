"""The main job on the oldest, a middle and the newest ansible-core, each with a stock node of its time."""

import json

import pytest

from npusim import Node
from support.modules import content

YAML = """\
ascend:
  hosts:
    node1: {{slices: 2}}
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: {python}
    ascend_root: "{{{{ inventory_dir }}}}/{{{{ inventory_hostname }}}}"
    tier: serving
    vnpu_layouts:
      serving:
        - {{family: 310P, chips: "{{{{ 1 - 1 }}}}", split: "{{{{ slices }}}}"}}
    vnpu_layout: "{{{{ tier }}}}"
"""
INI = """\
[ascend]
node1 small=1 vnpu_persist=true

[ascend:vars]
ansible_connection=local
ansible_become=false
ansible_python_interpreter={python}
ascend_root={{{{ inventory_dir }}}}/{{{{ inventory_hostname }}}}
vnpu_layout=[{{"family": "310P", "vnpus": {{"vir04": 1, "vir02": "{{{{ small }}}}"}}}}]
"""


@pytest.mark.system
@pytest.mark.parametrize(("core", "python"), [("2.16", "3.7"), ("2.19", "3.9"), ("newest", "newest")])
def test_main_job(fleet, bare_python, core, python):
    fleet.use_core(core)
    interpreter = bare_python(f"python{python}")
    (fleet.folder / "hosts.yml").write_text(YAML.format(python=interpreter))
    (fleet.folder / "hosts.ini").write_text(INI.format(python=interpreter))
    node = Node.create(fleet.folder / "node1", "310p", 1)

    def run(inventory, playbook, *options):
        command = [fleet.programs / "ansible-playbook", "-i", inventory, f"npufleet.ascend.{playbook}", *options]
        output = fleet.execute(command)
        assert "WARNING" not in output, output
        return output

    assert "changed=1" in run("hosts.yml", "prepare")
    assert "vir04_3c" in run("hosts.yml", "apply", "--check", "--diff")
    assert content(node) == {}
    run("hosts.yml", "apply")
    assert content(node) == {100: "vir04", 101: "vir04_3c"}

    run("hosts.ini", "apply")
    assert content(node) == {100: "vir04", 101: "vir02"}
    node.clear_calls()
    assert "changed=0" in run("hosts.ini", "apply")
    assert node.changing_calls() == []

    run("hosts.ini", "report")
    assert "vir02" in json.dumps(json.loads((fleet.folder / "report/fleet.json").read_text()))
    assert "serving" in run("hosts.yml", "validate", "-e", "validate_facts=report/fleet.json")
    run("hosts.yml", "rollout")
    assert content(node) == {100: "vir04", 101: "vir04_3c"}
