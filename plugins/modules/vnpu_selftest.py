#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu_selftest
short_description: Check that a real driver makes the vNPUs that this collection expects
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The collection plans from a built-in catalog of each chip's templates and their sizes. Run this module once on each
    new model of chip or version of the driver, to see whether the driver agrees with the catalog.
  - A vNPU is a slice of an Ascend chip that a container uses as if it were a smaller chip. Its template sets its size.
    V(vir02_1c), for example, has 2 AI cores and 1 AI CPU, and V(vir10_3c_16g) has 10 AI cores, 3 AI CPUs and about
    16 GB of memory. M(npufleet.ascend.npu_facts) lists the templates that each chip has.
  - For each template in turn, the module creates one vNPU, reads it back and destroys it. It leaves the chip and the
    boot file C(/etc/vnpu.cfg) as they were.
  - In check mode it only makes sure that the chip could be tested.
options:
  chip:
    description:
      - The physical id of the chip to test, the N of C(/dev/davinciN). The chip must have no vNPU and no workload.
    type: int
    required: true
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.modes
attributes:
  diff_mode:
    support: none
"""

EXAMPLES = r"""
- name: Compare the catalog with what the driver does on chip 0
  npufleet.ascend.vnpu_selftest:
    chip: 0
"""

RETURN = r"""
differences:
  description: Each way in which the driver differs from the catalog. Empty if they agree.
  type: list
  elements: str
  returned: success
templates:
  description: What was seen of each template. Empty in check mode.
  type: list
  elements: dict
  returned: success
  contains:
    template:
      description: The template's name.
      type: str
    created:
      description: Whether the driver created a vNPU of this template. If not, the keys below are left out.
      type: bool
    resources:
      description: The vNPU's AI cores, AI CPUs and media units, by name, as the driver reports them.
      type: dict
    memory_mb:
      description: The vNPU's memory in MB, as the driver reports it.
      type: int
    saved:
      description: Whether the driver wrote the vNPU to the boot file.
      type: bool
model:
  description: The chip's model.
  type: str
  returned: success
board_id:
  description: The chip's board id.
  type: int
  returned: success
driver_version:
  description: The driver's version.
  type: str
  returned: success
reason:
  description:
    - Why the task failed, as one word that a playbook can test. The message names the cause and what to do.
    - V(invalid_layout) means that the node has no such chip, or that the chip is already split.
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
  returned: when the failure is about that chip
holders:
  description: The workloads that use the chip, in the form of a chip's C(holders) in M(npufleet.ascend.npu_facts).
  type: list
  elements: dict
  returned: when the reason is V(in_use)
rolled_back:
  description: Whether the node was put back as it was before the task. If not, the message says what differs.
  type: bool
  returned: failure, after a change had begun
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._apply.selftest import selftest
from ..module_utils._arguments import NODE, run


def main() -> None:
    module = AnsibleModule({"chip": {"type": "int", "required": True}, **NODE}, supports_check_mode=True)
    run(module, lambda request, result: selftest(request, result, module.params["chip"]))


if __name__ == "__main__":
    main()
