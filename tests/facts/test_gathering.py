"""The manual's examples of plain fact gathering, run as they are written."""

import json
import re

import pytest

from support.fleet import REPOSITORY


@pytest.fixture(autouse=True)
def _own_folders(fleet):
    """Ansible runs several fact modules as async jobs, whose files would go to the user's home."""
    fleet.vars.update(ansible_remote_tmp=str(fleet.folder / "tmp"), ansible_async_dir=str(fleet.folder / "jobs"))


def example(name):
    manual = (REPOSITORY / "docs/facts.md").read_text()
    return re.search(rf"```yaml\n(# {name}\n.*?)```", manual, re.DOTALL)[1]


@pytest.mark.slow
def test_hosts_are_grouped_by_model_in_a_play_and_then_in_the_inventory(fleet):
    fleet.add("big", "910b4-1", chips=1).set_chip(0, temperature=57)
    fleet.add("small", "310p")
    fleet.add("plain", "no-npu")
    (fleet.folder / "by-model.yml").write_text(example("by-model.yml"))
    (fleet.folder / "ansible.cfg").write_text("[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n")
    output = fleet.run("by-model.yml")
    assert re.findall(r'ok: \[(\w+)\] => {\s+"msg": "(.*)"', output) == [("big", "Linux host with a chip at 57 C")]

    (fleet.folder / "inventory/models.yml").write_text(example("inventory/models.yml"))
    output = fleet.execute([str(fleet.programs / "ansible-inventory"), "-i", "inventory", "--list"])
    groups = json.loads(output[output.index("{") :])
    models = {name: group["hosts"] for name, group in groups.items() if name.startswith("npu_")}
    assert models == {"npu_910B4_1": ["big"], "npu_310P3": ["small"]}


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--check",)])
def test_the_plays_own_subset_does_not_reach_the_module(fleet, options):
    node = fleet.add("host", "310p")
    fleet.vars["ansible_facts_modules"] = ["smart", "npufleet.ascend.npu_facts"]
    # `network` and `all` are names of our subsets too.
    subsets = [["!all", "!min", "platform"], ["!all", "network"], ["all", "!hardware"]][: 1 if options else None]
    report = "{{ ansible_facts.system }} {{ ansible_facts.ascend.chips[0].model }} {{ ansible_facts.ascend.cann }}"
    plays = [
        {
            "hosts": "ascend",
            "gather_subset": subset,
            "module_defaults": {"npufleet.ascend.npu_facts": {"root": str(node.root)}},
            "tasks": [{"debug": {"msg": report}}, {"meta": "clear_facts"}],
        }
        for subset in subsets
    ]
    (fleet.folder / "play.yml").write_text(json.dumps(plays))
    assert fleet.run("play.yml", *options).count('"msg": "Linux 310P3 []"') == len(subsets)
    assert not [call for call in node.calls() if "network" in call["function"]]
