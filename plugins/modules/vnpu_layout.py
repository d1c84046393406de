#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu_layout
short_description: Bring a node to a declared layout of vNPUs
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Creates and destroys vNPUs until each chip holds what its rule says. A vNPU that is still wanted is never touched.
  - Checks every chip before it changes any, never takes a device from a workload, and undoes its calls on failure.
  - A host without Ascend hardware, and an empty layout, succeed with nothing done.
options:
  layout:
    description:
      - A list of rules, or the name of one of O(layouts). Each chip takes the first rule that matches it, and a chip
        that no rule matches is left alone.
      - 'A rule has any of the selectors C(chips), C(pci), C(family), C(model) and C(driver), and one action: C(vnpus)
        (the exact content), C(split) (a number of equal slices; 1 is a whole chip) or C(ignore).'
      - The collection's C(docs/layouts.md) has the whole language.
    type: raw
    required: true
  layouts:
    description:
      - Layouts by name, for O(layout) to choose from. The name is looked up on the controller.
    type: dict
  max_impact:
    description:
      - Refuse a plan whose RV(impact) is higher than this.
    type: str
    choices: [none, additive, disruptive]
    default: disruptive
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.persist
  - npufleet.ascend.node.override
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: full
seealso:
  - module: npufleet.ascend.vnpu
  - module: npufleet.ascend.npu_facts
"""

EXAMPLES = r"""
- name: Give each kind of hardware its own content
  npufleet.ascend.vnpu_layout:
    layout:
      - {family: 310P, vnpus: {vir04: 1, vir02: 1, vir02_1c: 1}}
      - {family: 910B, chips: 0, split: 1}
      - {family: 910B, split: 2}
      - {ignore: true}

- name: Make sure that chip 0 has these very ids, and fail rather than destroy anything
  npufleet.ascend.vnpu_layout:
    layout:
      - chips: 0
        vnpus:
          - {template: vir04, id: 100}
          - {template: vir02, id: 101}
          - {template: vir02_1c, id: 102}
    max_impact: additive

- name: Cut every chip into quarters, whatever its board calls them
  npufleet.ascend.vnpu_layout:
    layout:
      - split: 4
"""

RETURN = r"""
impact:
  description: V(none), V(additive), or V(disruptive) if the plan destroys a vNPU or splits a whole chip.
  type: str
  returned: always
chips:
  description: The plan, with an entry for each chip. Empty if no plan could be made.
  type: list
  elements: dict
  returned: always
  contains:
    phy_id:
      description: The chip's physical id.
      type: int
    family:
      description: Its family.
      type: str
    managed:
      description: Whether the task looks after the chip.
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
vnpus:
  description: >-
    The node's vNPUs as it is left, read back from the driver, in the form of M(npufleet.ascend.npu_facts). V(null) if
    a chip that the task looks after cannot be read.
  type: list
  elements: dict
  returned: always
reason:
  description: >-
    Why the task failed. One of V(invalid_layout), V(does_not_fit), V(chip_unavailable), V(unsupported),
    V(permission), V(no_driver), V(cffi_missing), V(boot_file), V(other_manager), V(impact), V(in_use), V(timeout) and
    V(driver_error).
  type: str
  returned: failure
phy_id:
  description: The chip that cannot be read or split.
  type: int
  returned: when the failure is about one such chip
holders:
  description: Who is in the way, as in the C(holders) of a chip's facts.
  type: list
  elements: dict
  returned: when the reason is V(in_use)
rolled_back:
  description: Whether the node is as it was before. If not, the message says what differs.
  type: bool
  returned: failure, after a change had begun
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._startup import quicken

quicken()

from ..module_utils._apply.converge import NOTHING_PLANNED, converge
from ..module_utils._arguments import NODE, Request, run
from ..module_utils._errors import AscendError
from ..module_utils._planning.layout import parse_layout
from ..module_utils._planning.permit import parse_permits, plan_permits
from ..module_utils._planning.planner import plan_layout
from ..module_utils._planning.policy import POLICY_OPTIONS


def main() -> None:
    options = {"layout": {"type": "raw"}, "layouts": {"type": "dict"}, "plan": {"type": "list", "elements": "dict"}}
    module = AnsibleModule(
        {**options, **NODE, **POLICY_OPTIONS},
        required_one_of=[("layout", "plan")],
        mutually_exclusive=[("layout", "plan")],
        supports_check_mode=True,
    )

    def work(request: Request, result: dict[str, Any]) -> None:
        result.update(NOTHING_PLANNED)
        if module.params["plan"] is not None:
            permits = parse_permits(module.params["plan"])
            converge(request, result, lambda node: plan_permits(node, permits))
            return
        rules = parse_layout(module.params["layout"])
        try:
            converge(request, result, lambda node: plan_layout(node, rules))
        except AscendError as error:
            if rules:
                raise
            result["warnings"].append(f"The layout is empty, and the node cannot be read: {error}")

    run(module, work)


if __name__ == "__main__":
    main()
