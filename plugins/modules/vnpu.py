#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu
short_description: Create or destroy individual vNPUs on one chip
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Adds vNPUs to one chip, or removes some. All other vNPUs stay as they are, and so do their lines in the boot file,
    C(/etc/vnpu.cfg), from which the driver restores vNPUs after a reboot.
  - A vNPU is a slice of an Ascend chip that a container uses as if it were a smaller chip. Its template sets its size.
    V(vir02_1c), for example, has 2 AI cores and 1 AI CPU, and V(vir10_3c_16g) has 10 AI cores, 3 AI CPUs and about
    16 GB of memory. M(npufleet.ascend.npu_facts) lists the templates that each chip has.
  - The module never takes a chip or a vNPU from a workload, and puts the node back as it was if a step fails. To manage
    all of a node's chips in one task, use M(npufleet.ascend.vnpu_layout).
  - If the node has the CDI spec that M(npufleet.ascend.vnpu_layout) writes, this module keeps it current.
options:
  chip:
    description:
      - The chip's physical id, the N of C(/dev/davinciN).
    type: int
    required: true
  template:
    description:
      - One of the chip's templates, such as V(vir02). It is required with O(state=present).
    type: str
  id:
    description:
      - The id of the vNPU to create or destroy, the N of C(/dev/vdavinciN). A chip's ids start at 100 plus 16 times its
        physical id. If this is not set, a new vNPU gets a free id.
      - It is an error if a vNPU of another template has this id.
    type: int
  vgroup:
    description:
      - The vGroup of the vNPU, from 0 to 3. A vGroup is a group of AI cores on a 310P, and no other chip takes one. If
        this is not set, one is chosen for you.
    type: int
  count:
    description:
      - The chip gets at least this many vNPUs of the template, or one if this is not set. If it has more, they stay.
      - It cannot be combined with O(id), and is only for O(state=present).
    type: int
  state:
    description:
      - V(present) creates the vNPUs that are missing.
      - V(absent) destroys the vNPU with the given O(id) or, without an id, all of the chip's vNPUs of the O(template).
      - V(retired) is for a chip that has left the node for good. It removes the chip's lines from the boot file, so
        that the node no longer counts the chip as lost. It also removes the chip's saved sharing.
        It is refused while the driver still lists the chip.
    type: str
    choices: [present, absent, retired]
    default: present
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.persist
  - npufleet.ascend.node.override
  - npufleet.ascend.modes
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

- name: Forget chip 7, whose card was taken out
  npufleet.ascend.vnpu:
    chip: 7
    state: retired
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
  description: The plan, with an entry for each chip of the node. Empty if no plan could be made, and for V(retired).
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
vnpus:
  description:
    - The node's vNPUs when the task ends, read back from the driver, in the form of M(npufleet.ascend.npu_facts).
    - V(null) if a chip that the task manages cannot be read, and with O(state=retired).
  type: list
  elements: dict
  returned: always
lost_chips:
  description: How many of the node's other chips the driver has lost.
  type: int
  returned: always
  version_added: 0.2.0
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
    - V(invalid_layout) means that the options are wrong or do not suit the chip, and V(does_not_fit) that the chip has
      no room for the vNPUs.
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
from ..module_utils._apply.retire import retire
from ..module_utils._arguments import NODE, Request, policy_options, run
from ..module_utils._planning.piece import parse_piece, plan_piece
from ..module_utils._planning.values import invalid


def _work(request: Request, result: dict[str, Any], params: dict[str, Any]) -> None:
    which = params["template"], params["id"], params["vgroup"], params["count"]
    if params["state"] != "retired":
        piece = parse_piece(params["chip"], *which, present=params["state"] != "absent")
        converge(request, result, lambda node: plan_piece(node, piece))
    elif which == (None, None, None, None):
        retire(request, result, params["chip"])
    else:
        raise invalid("`state: retired` is about a whole chip, so it takes only chip")


def main() -> None:
    options = {
        "chip": {"type": "int", "required": True},
        "template": {"type": "str"},
        "id": {"type": "int"},
        "vgroup": {"type": "int"},
        "count": {"type": "int"},
        "state": {"type": "str", "choices": ["present", "absent", "retired"], "default": "present"},
    }
    module = AnsibleModule({**options, **NODE, **policy_options("persist", "override")}, supports_check_mode=True)

    def work(request: Request, result: dict[str, Any]) -> None:
        result.update(NOTHING_PLANNED)
        try:
            _work(request, result, module.params)
        finally:
            del result["deferred"]  # this module has no on_busy

    run(module, work)


if __name__ == "__main__":
    main()
