#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vnpu_selftest
short_description: Try each template on an idle chip, and compare with the catalog
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Creates, reads back and destroys one vNPU of each template, and leaves the chip and the boot file as they were.
  - In check mode it only makes sure that the chip could be tested.
options:
  chip:
    description:
      - The physical id of a chip that is whole and idle.
    type: int
    required: true
extends_documentation_fragment:
  - npufleet.ascend.node
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: none
"""

EXAMPLES = r"""
- name: Hold the catalog to this driver
  npufleet.ascend.vnpu_selftest:
    chip: 0
"""

RETURN = r"""
differences:
  description: Each way in which the driver differs from the catalog.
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
      description: Its name.
      type: str
    created:
      description: Whether the driver made it. If not, the keys below are left out.
      type: bool
    resources:
      description: The amount of each resource as read back, by name.
      type: dict
    memory_mb:
      description: As read back.
      type: int
    saved:
      description: Whether the driver wrote it to the boot file.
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
  description: >-
    Why the task failed. One of V(invalid_layout) for an absent or split chip, V(chip_unavailable), V(unsupported),
    V(permission), V(no_driver), V(cffi_missing), V(boot_file), V(other_manager), V(in_use), V(timeout) and
    V(driver_error).
  type: str
  returned: failure
phy_id:
  description: The chip that cannot be used.
  type: int
  returned: some failures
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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._apply.selftest import selftest
from ..module_utils._arguments import NODE, run


def main() -> None:
    module = AnsibleModule({"chip": {"type": "int", "required": True}, **NODE}, supports_check_mode=True)
    run(module, lambda request, result: selftest(request, result, module.params["chip"]))


if __name__ == "__main__":
    main()
