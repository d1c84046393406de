# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    """Private to this collection; pairs up with module_utils/_arguments.py."""

    DOCUMENTATION = r"""
options:
  root:
    description:
      - The folder under which the node's C(/usr/local/Ascend), C(/etc), C(/run), C(/dev), C(/sys) and C(/proc) are
        found. Leave it as it is on a real node. For a rehearsal, set it to the folder of a simulated node.
    type: path
    default: /
  timeout:
    description:
      - The longest wait, in seconds, for any one call to the driver. The first call after a boot can take 150 seconds.
      - It also limits the wait for another run on the node to end, and for the driver to restore vNPUs after a boot.
    type: float
    default: 180
requirements:
  - Python 3.7 or later
  - cffi, which the C(npufleet.ascend.prepare) playbook provides where the system lacks it
  - The Ascend driver
"""

    PERSIST = r"""
options:
  persist:
    description:
      - Make sure that the same vNPUs come back after a reboot. The driver restores them from its boot file,
        C(/etc/vnpu.cfg), so the task keeps that file current and the driver's recovery setting on.
      - With V(false) the task does not mend the file. While recovery is on, which is the driver's default, the driver
        still saves each new vNPU there and restores it at boot.
    type: bool
    default: true
"""

    OVERRIDE = r"""
options:
  override:
    description:
      - Safety checks to skip, each named by the reason that it fails with. B(Workloads can lose their NPU.)
      - V(in_use) goes ahead although a workload has the chip or the vNPU. V(other_manager) goes ahead although another
        program on the node, such as HAMi, also creates and destroys vNPUs.
      - Some refusals cannot be skipped. A whole chip that runs a process is never split. A vNPU is never destroyed
        while the driver flags it as in use, or if the vendor's container runtime made it.
    type: list
    elements: str
    choices: [in_use, other_manager]
    default: []
"""
