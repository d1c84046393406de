#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_settings
short_description: Set the Ascend driver's switches
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Sets the switches that are given, all or none, and leaves the others alone.
options:
  vnpu_recover:
    description:
      - Whether the driver saves new vNPUs and restores them at boot. Turning it on saves no existing vNPU.
      - Turning it off erases every line of the boot file, so that is refused while any exists.
    type: bool
  device_share:
    description:
      - Whether several containers may open one whole chip. A chip that is in use is refused.
      - The driver may forget it at a reboot.
    type: bool
  chips:
    description:
      - The physical ids that O(device_share) applies to, written as in a layout. All chips if left out.
    type: raw
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.override
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: full
"""

EXAMPLES = r"""
- name: Let containers share the first two chips
  npufleet.ascend.npu_settings:
    device_share: true
    chips: "0-1"

- name: Turn recovery off before handing the node to a dynamic manager
  npufleet.ascend.npu_settings:
    vnpu_recover: false
"""

RETURN = r"""
vnpu_recover:
  description: Whether recovery is on as the node is left. V(null) where the driver has none.
  type: bool
  returned: success
chips:
  description: The chips that O(device_share) applies to.
  type: list
  elements: dict
  returned: success
  contains:
    phy_id:
      description: The chip's physical id.
      type: int
    device_share:
      description: The switch as the chip is left.
      type: bool
reason:
  description: >-
    Why the task failed. One of V(invalid_layout) for a bad option, V(chip_unavailable), V(unsupported), V(permission),
    V(no_driver), V(cffi_missing), V(boot_file), V(other_manager), V(in_use), V(timeout) and V(driver_error).
  type: str
  returned: failure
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

from ..module_utils._apply.settings import apply_settings
from ..module_utils._arguments import NODE, policy_options, run


def main() -> None:
    options = {"vnpu_recover": {"type": "bool"}, "device_share": {"type": "bool"}, "chips": {"type": "raw"}}
    module = AnsibleModule(
        {**options, **NODE, **policy_options("override")},
        required_one_of=[("vnpu_recover", "device_share")],
        required_by={"chips": "device_share"},
        supports_check_mode=True,
    )
    wanted = [module.params[name] for name in options]
    run(module, lambda request, result: apply_settings(request, result, *wanted))


if __name__ == "__main__":
    main()
