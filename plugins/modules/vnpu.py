#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu
short_description: Create or destroy some vNPUs on one chip
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Manages one piece of a chip. All other vNPUs, and their lines in the boot file, stay as they are.
  - Makes the same checks as M(npufleet.ascend.vnpu_layout), which is the faster way to manage a whole node.
options:
  chip:
    description:
      - The chip's physical id, the N of C(/dev/davinciN).
    type: int
    required: true
  template:
    description:
      - A template of the chip, such as V(vir02). Needed unless O(id) is given with O(state=absent).
    type: str
  id:
    description:
      - That very vNPU. It is an error if a vNPU of another template has the id.
    type: int
  vgroup:
    description:
      - The vGroup, from 0 to 3. Only a 310P takes one.
    type: int
  count:
    description:
      - Without O(id), the chip gets at least this many vNPUs of the template. Any more that it has stay.
    type: int
    default: 1
  state:
    description:
      - With V(absent) and no O(id), the chip is left with no vNPU of the template.
    type: str
    choices: [present, absent]
    default: present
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
  - module: npufleet.ascend.vnpu_layout
"""

EXAMPLES = r"""
- name: Have at least two vir02 on chip 0
  npufleet.ascend.vnpu:
    chip: 0
    template: vir02
    count: 2

- name: Have a vir04 with a known id on chip 1
  npufleet.ascend.vnpu:
    chip: 1
    template: vir04
    id: 116

- name: Remove it again
  npufleet.ascend.vnpu:
    chip: 1
    id: 116
    state: absent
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
from ..module_utils._arguments import NODE, Request, policy_options, run
from ..module_utils._planning.piece import parse_piece, plan_piece


def main() -> None:
    options = {
        "chip": {"type": "int", "required": True},
        "template": {"type": "str"},
        "id": {"type": "int"},
        "vgroup": {"type": "int"},
        "count": {"type": "int", "default": 1},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    }
    module = AnsibleModule({**options, **NODE, **policy_options("persist", "override")}, supports_check_mode=True)
    params = module.params

    def work(request: Request, result: dict[str, Any]) -> None:
        result.update(NOTHING_PLANNED)
        present = params["state"] != "absent"
        piece = parse_piece(
            params["chip"], params["template"], params["id"], params["vgroup"], params["count"], present
        )
        converge(request, result, lambda node: plan_piece(node, piece))

    run(module, work)


if __name__ == "__main__":
    main()
