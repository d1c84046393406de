#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_settings
short_description: Set chip sharing and the Ascend driver's other switches
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Sets the driver's switches that you name, and leaves the others alone. If one cannot be set, all are put back.
  - Chip sharing and the die policy concern whole chips. To split a chip into virtual NPUs (vNPUs), use
    M(npufleet.ascend.vnpu_layout).
notes:
  - The driver takes these changes only from root on bare metal. In a virtual machine the task fails with the reason
    V(permission), in check mode too.
options:
  device_share:
    description:
      - Whether several containers may open the same whole chip at once. They then compete for its cores and memory.
      - The task fails if a chip that has to change is in use.
      - The two chips (dies) of an A3 card are always switched together. Naming one checks, changes and reports both.
    type: bool
  chips:
    description:
      - The chips that O(device_share) applies to, by physical id, which is the N of C(/dev/davinciN).
      - Give a number, a list, or a text such as V(0-3,6). The default is all chips.
    type: raw
  multi_die_policy:
    description:
      - On an A3, whether a container must be given both dies of a card (V(union)) or may have one (V(independent)).
      - The vendor's Kubernetes device plugin sets this each time it starts, from its C(-useSingleDieMode) flag.
        The task warns if that plugin runs and would set the other value.
    type: str
    choices: [union, independent]
    version_added: 0.2.0
  persist:
    description:
      - Whether O(device_share) and O(multi_die_policy) last across reboots. The task then turns on the driver's
        recovery for the switch, and has it saved in C(/etc/device_share.cfg) or C(/etc/multi_die_policy.cfg).
      - Something must apply those files at boot. The vendor's script covers only sharing, and only some cards. The
        program that the C(npufleet.ascend.prepare) playbook installs covers all. The task warns if neither will.
      - With V(false), only the present value is checked and set. The driver still saves it if that recovery is on.
    type: bool
    default: true
    version_added: 0.2.0
  vnpu_recover:
    description:
      - Whether the driver saves each new vNPU in the boot file, C(/etc/vnpu.cfg), so that it returns after a reboot.
      - Turning this on does not save the vNPUs that already exist. Applying a layout does.
      - Turning this off erases the saved vNPUs, so the task fails while the boot file lists any.
    type: bool
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.node.override
  - npufleet.ascend.modes
"""

EXAMPLES = r"""
- name: Let containers share the first two chips, also after a reboot
  npufleet.ascend.npu_settings:
    device_share: true
    chips: "0-1"

- name: Let a container have a single die of an A3
  npufleet.ascend.npu_settings:
    multi_die_policy: independent
  when: "'a3' in group_names"

- name: Stop saving vNPUs, before handing the node to a program that creates them on demand
  npufleet.ascend.npu_settings:
    vnpu_recover: false
"""

RETURN = r"""
vnpu_recover:
  description: Whether the driver now saves new vNPUs in the boot file. V(null) if it cannot.
  type: bool
  returned: success
multi_die_policy:
  description: The die policy after the task. In check mode, the present one.
  type: str
  returned: success, when O(multi_die_policy) is given
  version_added: 0.2.0
chips:
  description: The chips that O(device_share) applies to, with the other die of each A3 card.
  type: list
  elements: dict
  returned: success
  contains:
    phy_id:
      description: The chip's physical id.
      type: int
    device_share:
      description: Whether the chip is shared after the task. In check mode, whether it is now.
      type: bool
reason:
  description: >-
    Why the task failed. One of V(invalid_layout) for a bad option, V(chip_unavailable), V(unsupported), V(permission),
    V(no_driver), V(cffi_missing), V(boot_file), V(other_manager), V(in_use), V(timeout) and V(driver_error).
  type: str
  returned: failure
holders:
  description: The processes and containers that use the chips, as M(npufleet.ascend.npu_facts) describes them.
  type: list
  elements: dict
  returned: when the reason is V(in_use)
rolled_back:
  description: Whether the node is as it was before. If not, the message says what differs.
  type: bool
  returned: failure, after a change had begun
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._apply.settings import Wanted, apply_settings
from ..module_utils._arguments import NODE, policy_options, run


def main() -> None:
    options = {
        "vnpu_recover": {"type": "bool"},
        "device_share": {"type": "bool"},
        "chips": {"type": "raw"},
        "multi_die_policy": {"type": "str", "choices": ["union", "independent"]},
    }
    module = AnsibleModule(
        {**options, **NODE, **policy_options("persist", "override")},
        required_one_of=[("vnpu_recover", "device_share", "multi_die_policy")],
        required_by={"chips": "device_share"},
        supports_check_mode=True,
    )
    wanted = Wanted(**{name: module.params[name] for name in options})
    run(module, lambda request, result: apply_settings(request, result, wanted))


if __name__ == "__main__":
    main()
