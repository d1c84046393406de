#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: capability_group
short_description: Divide the AI cores of a 310P among processes
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - A capability group reserves some AI cores of a 310P chip for the processes that select it with C(aclrtSetGroup).
    Unlike a virtual NPU (vNPU), it has no device node and no memory of its own.
  - This module creates, replaces or deletes one group. The driver cannot update a group, so a change deletes it and
    creates it again. If that fails, the old group is put back.
  - Workloads must restart after a change, so the task fails if the chip is in use.
notes:
  - The driver takes groups only on single-chip 310P cards. The vendor supports them only in the Control CPU open form,
    in which applications run on the card's own CPU, and advises against combining them with vNPUs.
  - The driver takes changes only from root on bare metal, not in a container or a virtual machine.
  - Nothing on the host saves groups. Run the task again after a reboot or a chip reset.
options:
  chip:
    description:
      - The chip's physical id, the N of C(/dev/davinciN).
    type: int
    required: true
  id:
    description:
      - The group's id.
    type: int
    choices: [0, 1, 2, 3]
    required: true
  ai_cores:
    description:
      - How many AI cores the group gets, from 0 to 8, or V(remainder) for the cores that no other group has.
        Needed with O(state=present).
      - Create a V(remainder) group last. A driver may report it by its number of cores, which then count as taken,
        so remove it before making another group larger. With such a driver, a group that has exactly the cores that
        the others leave passes for a V(remainder).
    type: raw
  default:
    description:
      - Whether processes that pick no group get this one.
    type: bool
    default: false
  state:
    description:
      - Whether the group exists.
    type: str
    choices: [present, absent]
    default: present
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.override
  - npufleet.ascend.modes
"""

EXAMPLES = r"""
- name: Set two AI cores aside
  npufleet.ascend.capability_group:
    chip: 0
    id: 0
    ai_cores: 2

- name: Give the rest to all other processes
  npufleet.ascend.capability_group:
    chip: 0
    id: 1
    ai_cores: remainder
    default: true
"""

RETURN = r"""
groups:
  description: The chip's groups after the task. V(null) if they could not be read back.
  type: list
  elements: dict
  returned: when they were read
  contains:
    id:
      description: The group's id, from 0 to 3.
      type: int
    ai_cores:
      description: The number of its AI cores, or V(remainder).
      type: raw
    default:
      description: Whether it is the default group.
      type: bool
reason:
  description: >-
    Why the task failed. One of V(invalid_layout) for a bad option, V(does_not_fit), V(chip_unavailable),
    V(unsupported), V(permission), V(no_driver), V(cffi_missing), V(in_use), V(timeout) and V(driver_error).
  type: str
  returned: failure
phy_id:
  description: The chip that cannot be used.
  type: int
  returned: some failures
holders:
  description: The processes and containers that use the chip, as M(npufleet.ascend.npu_facts) describes them.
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

from ..module_utils._apply.groups import apply_group, parse_group
from ..module_utils._arguments import NODE, Request, policy_options, run


def main() -> None:
    options = {
        "chip": {"type": "int", "required": True},
        "id": {"type": "int", "choices": [0, 1, 2, 3], "required": True},
        "ai_cores": {"type": "raw"},
        "default": {"type": "bool", "default": False},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    }
    module = AnsibleModule(
        {**options, **NODE, **policy_options("override")},
        required_if=[("state", "present", ["ai_cores"])],
        supports_check_mode=True,
    )
    params = module.params

    def work(request: Request, result: dict[str, Any]) -> None:
        wanted = None if params["state"] == "absent" else parse_group(params["ai_cores"], params["default"])
        apply_group(request, result, params["chip"], params["id"], wanted)

    run(module, work)


if __name__ == "__main__":
    main()
