#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu_layout
short_description: Split a node's chips into the vNPUs that a layout declares
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Creates and destroys vNPUs until each chip has what the layout says. A vNPU that is still wanted is never touched,
    and keeps its id.
  - A vNPU is a slice of an Ascend chip that a container uses as if it were a smaller chip. Its template sets its size.
    V(vir02_1c), for example, has 2 AI cores and 1 AI CPU, and V(vir10_3c_16g) has 10 AI cores, 3 AI CPUs and about
    16 GB of memory. M(npufleet.ascend.npu_facts) lists the templates that each chip has.
  - The module checks every chip before it changes any, and never takes a chip or a vNPU from a workload. If a step
    fails, it puts the node back as it was.
  - The driver restores vNPUs after a reboot from its boot file, C(/etc/vnpu.cfg), which the module keeps current.
  - An empty layout changes no vNPU. A host that has no Ascend chip succeeds too, unless the layout, the boot file or
    O(expect_chips) says that it should have one.
options:
  layout:
    description:
      - A list of rules, or the name of one of O(layouts). Either this or O(plan) is required.
      - Each chip takes the first rule that matches it. A chip that no rule matches is left alone, but it is an error
        if no rule matches any chip.
      - A rule is a mapping with any number of B(selectors), which say what chips it matches, and exactly one B(action).
        A chip must match all of the rule's selectors, so a rule without any matches every chip. Each selector takes one
        value or a list.
      - The selector C(chips) takes physical ids, the N of C(/dev/davinciN), as in V(0), V([0, 2]) or V("0-3,6").
      - The selector C(pci) takes PCI addresses in quotes, as in V("0000:01:00.0"). The task fails if the node lacks a
        chip that C(chips) or C(pci) names, or if an earlier rule has taken that chip.
      - The selector C(family) takes V(310), V(310B), V(310P), V(910), V(910B), V(A3) or V(950).
      - The selectors C(model) and C(driver) take a chip's model and the driver's version, with shell wildcards, as in
        V(910B4*) and V("25.5.*").
      - The action C(split) takes a number, and cuts the chip into that many vNPUs of equal size, as large as fit. It
        keeps existing vNPUs of that size, whatever their template. V(1) means a whole chip without vNPUs.
      - 'The action C(vnpus) gives the exact content of the chip, and every other vNPU on it is destroyed. It takes a
        mapping of templates to counts, as in V({vir04: 1, vir02: 2}), or a list. V([]) means a whole chip.'
      - An entry of that list is a template, or a mapping with C(template) and any of C(count), C(id) and C(vgroup). A
        chip's vNPU ids start at 100 plus 16 times its physical id. A vGroup is a group of AI cores on a 310P, numbered
        from 0 to 3. Both are chosen for you if you leave them out.
      - 'The action C(ignore: true) leaves the chip and its lines in the boot file alone. Put such a rule first to work
        around a chip that is dead or missing. Without it, the task fails while the boot file has lines for a missing
        chip. M(npufleet.ascend.vnpu) can retire such a chip for good.'
      - Both chips of a 300I Duo card must be split, or both whole.
      - A layout may have 1,024 rules, 16 vNPUs a chip, 8 levels of nesting and 1,000,000 characters.
    type: raw
  layouts:
    description:
      - Layouts by name, for O(layout) to choose from. The name is looked up on the controller.
    type: dict
  plan:
    description:
      - A reviewed plan to carry out in place of a layout. It is one host's C(chips) from the C(plan.json) that the
        C(npufleet.ascend.plan) playbook writes. Chips that it does not list are left alone.
      - Each entry has the chip's C(phy_id) and C(model), and its vNPUs C(before) and C(after) the change. Each vNPU has
        an C(id), a C(template) and a C(vgroup). Exchange C(before) and C(after) to undo the plan.
      - The task fails with the reason V(stale_plan), and changes nothing, if reaching C(after) would destroy a vNPU or
        split a chip that the plan does not list, or if a chip is of another model now. A plan that was interrupted is
        finished.
      - If O(layout) is given too, the plan is still what the task follows. RV(differs_from_layout) then says whether
        the two agree, and the task fails if the node lacks a chip that the layout needs.
    type: list
    elements: dict
    version_added: 0.2.0
  max_impact:
    description:
      - Fail, and change nothing, if the plan's RV(impact) is higher than this.
    type: str
    choices: [none, additive, disruptive]
    default: disruptive
  on_busy:
    description:
      - What to do when a workload uses a vNPU that must be destroyed, or a whole chip that must be split.
      - V(fail) changes nothing on the node, and fails with the reason V(in_use).
      - V(defer) leaves that chip exactly as it is, changes the other chips and succeeds. The other chip of a 300I Duo
        waits too if the card would be half split. RV(deferred) lists these chips, and a later run changes them once
        they are free.
    type: str
    choices: [fail, defer]
    default: fail
    version_added: 0.2.0
  cdi:
    description:
      - Whether the node has the Container Device Interface (CDI) spec C(/etc/cdi/npufleet-ascend.json). It lets Docker
        and Podman give a container a chip or a vNPU by name, as in C(--device npufleet.ascend/npu=100).
      - V(true) writes the spec and V(false) removes it. If this is not set, a spec that exists is kept current.
    type: bool
    version_added: 0.2.0
  cdi_library_path:
    description:
      - Whether the CDI spec sets C(LD_LIBRARY_PATH) in containers to the driver's libraries. That replaces the value
        which the image sets.
      - If this is not set, an existing spec keeps its choice, and a new one does not set the variable.
    type: bool
    version_added: 0.2.0
  expect_chips:
    description:
      - The number of chips that the node should have. With fewer, the task fails with the reason V(chip_unavailable).
      - This finds a card that has left the PCI bus without a trace in the boot file or the layout. A missing chip that
        the layout names and ignores counts as present.
    type: int
    version_added: 0.2.0
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.persist
  - npufleet.ascend.node.override
  - npufleet.ascend.modes
seealso:
  - module: npufleet.ascend.vnpu
  - module: npufleet.ascend.npu_facts
"""

EXAMPLES = r"""
- name: Give each kind of chip its own vNPUs, and leave other kinds alone
  npufleet.ascend.vnpu_layout:
    layout:
      - {family: 310P, vnpus: {vir04: 1, vir02: 1, vir02_1c: 1}}
      - {family: 910B, chips: 0, split: 1}
      - {family: 910B, split: 2}
      - {ignore: true}

- name: Give chip 0 three vNPUs with fixed ids, and fail rather than destroy anything
  npufleet.ascend.vnpu_layout:
    layout:
      - chips: 0
        vnpus:
          - {template: vir04, id: 100}
          - {template: vir02, id: 101}
          - {template: vir02_1c, id: 102}
    max_impact: additive

- name: Cut every idle chip into four equal vNPUs, and leave the busy ones for a later run
  npufleet.ascend.vnpu_layout:
    layout:
      - split: 4
    on_busy: defer
"""

RETURN = r"""
impact:
  description:
    - How much the plan disturbs the node.
    - V(none) changes no vNPU, V(additive) only adds vNPUs to chips that are already split, and V(disruptive) destroys
      a vNPU or splits a whole chip.
  type: str
  returned: always
chips:
  description: The plan, with an entry for each chip of the node. Empty if no plan could be made.
  type: list
  elements: dict
  returned: always
  contains:
    phy_id:
      description: The chip's physical id, the N of C(/dev/davinciN).
      type: int
    family:
      description: The chip's family, such as V(910B).
      type: str
    model:
      description: The chip's model, such as V(910B4).
      type: str
    managed:
      description: Whether the task manages the chip. V(false) for a chip that it leaves alone.
      type: bool
    kept:
      description: The vNPUs that stay, each with C(id), C(template) and C(vgroup).
      type: list
      elements: dict
    created:
      description: The vNPUs to create, in the same form.
      type: list
      elements: dict
    destroyed:
      description: The vNPUs to destroy, in the same form.
      type: list
      elements: dict
drift:
  description:
    - Each way in which the boot file or the CDI spec differed from what the plan wants, in words.
    - The task mends these, so it can report a change although RV(impact) is V(none).
  type: list
  elements: str
  returned: always
deferred:
  description:
    - The chips that O(on_busy=defer) left as they were. Each has its C(phy_id) and the C(holders) that are in the way,
      in the form of RV(workloads).
    - C(holders) is empty for a chip that only waits for the other chip of its 300I Duo.
  type: list
  elements: dict
  returned: always
lost_chips:
  description:
    - How many chips the driver has lost, besides those that the layout ignores.
    - The task warns of them, and fails if a rule may match one.
  type: int
  returned: always
  version_added: 0.2.0
differs_from_layout:
  description: Whether O(layout) would change the node as O(plan) leaves it, or would be refused there.
  type: bool
  returned: when both options are given, and the plan suits the node
vnpus:
  description:
    - The node's vNPUs when the task ends, read back from the driver, in the form of M(npufleet.ascend.npu_facts).
    - V(null) if a chip that the task manages cannot be read.
  type: list
  elements: dict
  returned: always
workloads:
  description:
    - Every holder on the node, whether or not it is in the way. A holder is a process or a container that uses a chip
      or a vNPU.
    - The entries have the form of a chip's C(holders) in M(npufleet.ascend.npu_facts).
  type: list
  elements: dict
  returned: always
unfinished_rollout:
  description: Whether the C(npufleet.ascend.rollout) playbook began to change this node and did not finish.
  type: bool
  returned: when the driver could be read
boot_id:
  description: The kernel's id of this boot, by which a rollout checks that a Kubernetes node is this host.
  type: str
  returned: when the driver could be read
  version_added: 0.2.0
reason:
  description:
    - Why the task failed, as one word that a playbook can test. The message names the cause and what to do.
    - V(invalid_layout) means that the layout is wrong or does not suit the node, and V(does_not_fit) that it asks for
      more than a chip has. V(invalid_option) is about another option, and V(impact) about O(max_impact).
    - V(invalid_file) means that O(plan) is damaged, and V(stale_plan) that the node has changed since it was made.
    - V(chip_unavailable) means that a chip is missing or cannot be read, and V(unsupported) that the chip or its driver
      cannot do this.
    - V(permission), V(no_driver) and V(cffi_missing) mean that the task lacks root, the Ascend driver or cffi.
    - V(boot_file) and V(cdi_file) mean that this file is damaged or cannot be written.
    - V(in_use) means that a workload is in the way, and V(other_manager) that another program manages the vNPUs.
    - V(timeout) and V(driver_error) mean that the driver did not answer, or that it failed. V(error) is anything else.
  type: str
  returned: failure
phy_id:
  description: The physical id of the chip that cannot be read or split.
  type: int
  returned: when the failure is about one such chip
holders:
  description: The holders that are in the way, in the form of RV(workloads).
  type: list
  elements: dict
  returned: when the reason is V(in_use)
rolled_back:
  description: Whether the node was put back as it was before the task. If not, the message says what differs.
  type: bool
  returned: failure, after a change had begun
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._startup import quicken

quicken()

from ..module_utils._apply.converge import NOTHING_PLANNED, converge
from ..module_utils._arguments import NODE, Request, run
from ..module_utils._errors import AscendError, Reason
from ..module_utils._planning.layout import Rule, parse_layout
from ..module_utils._planning.model import Node, Plan
from ..module_utils._planning.permit import Permit, differs_from_layout, parse_permits, plan_permits
from ..module_utils._planning.planner import plan_layout
from ..module_utils._planning.policy import POLICY_OPTIONS

_UNREADABLE = (Reason.NO_DRIVER, Reason.CFFI_MISSING, Reason.PERMISSION, Reason.TIMEOUT, Reason.DRIVER_ERROR)


def _apply_layout(request: Request, result: dict[str, Any], rules: list[Rule]) -> None:
    asks_nothing = not rules and request.policy.cdi is None and not request.policy.expect_chips
    try:
        converge(request, result, lambda node: plan_layout(node, rules))
    except AscendError as error:
        if not asks_nothing or result["chips"] or error.reason not in _UNREADABLE:
            raise
        result["warnings"].append(f"The layout is empty, and the node cannot be read: {error}")


def _apply_plan(request: Request, result: dict[str, Any], permits: list[Permit], rules: list[Rule] | None) -> None:
    def planner(node: Node) -> Plan:
        plan = plan_permits(node, permits, rules or ())
        if rules is not None:
            result["differs_from_layout"] = differs_from_layout(node, plan, rules)
        return plan

    converge(request, result, planner)


def _work(request: Request, result: dict[str, Any], params: dict[str, Any]) -> None:
    result.update(NOTHING_PLANNED)
    layout = params["layout"]
    if params["plan"] is None:
        _apply_layout(request, result, parse_layout(layout))
    else:
        _apply_plan(request, result, parse_permits(params["plan"]), None if layout is None else parse_layout(layout))


def main() -> None:
    options = {"layout": {"type": "raw"}, "layouts": {"type": "dict"}, "plan": {"type": "list", "elements": "dict"}}
    module = AnsibleModule(
        {**options, **NODE, **POLICY_OPTIONS},
        required_one_of=[("layout", "plan")],
        supports_check_mode=True,
    )

    run(module, lambda request, result: _work(request, result, module.params))


if __name__ == "__main__":
    main()
