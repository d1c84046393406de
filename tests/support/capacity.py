"""Runs the capacity planner without Ansible, and works out what the files that it wrote would do."""

import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.policy import Policy
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.review import plan_and_review
from ansible_collections.npufleet.ascend.plugins.plugin_utils._capacity.run import run_capacity
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet import store
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.intent import Intent
from support.saved_fleets import save


class Planner:
    def __init__(self, folder, entries, groups=None):
        self.folder = folder
        self.entries = store.load(save(folder / "fleet.json", entries))
        self.groups = groups or {}
        self.layouts = {}
        self.policies = {}

    def run(self, wanted, check_mode=False, time_limit=60):
        intents = [
            Intent(host, rules=self.layouts.get(host), policy=self.policies.get(host, Policy()))
            for host in self.entries
        ]
        return run_capacity(intents, self.entries, self.groups, wanted, self.folder, check_mode, time_limit)

    def written(self):
        paths = sorted(self.folder.glob("host_vars/*.yml"))
        return {path.stem: yaml.load(path.read_text(), yaml.CSafeLoader)["vnpu_layout"] for path in paths}

    def plans(self):
        """The plan of each chip that the written files change, by host and physical id. None may be refused."""
        plans = {}
        for host, layout in self.written().items():
            node, rules = Node.from_facts(self.entries[host]["facts"]), parse_layout(layout)
            review = plan_and_review(node, lambda node, rules=rules: plan_layout(node, rules), Policy())
            assert review.refusal is None
            plans.update({(host, each.chip.phy_id): each for each in review.plan.chips if each.changes})
        return plans

    def after(self):
        return {key: sorted(vnpu.template for vnpu in plan.after) for key, plan in self.plans().items()}


def given_up(plans):
    return sum(len(plan.destroyed) + plan.splits_whole_chip for plan in plans.values())
