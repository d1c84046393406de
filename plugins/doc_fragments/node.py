# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    """Private to this collection; pairs up with module_utils/_arguments.py."""

    DOCUMENTATION = r"""
options:
  root:
    description:
      - Where the node's C(/usr/local/Ascend), C(/etc), C(/run), C(/dev), C(/sys) and C(/proc) are found.
    type: path
    default: /
  timeout:
    description:
      - Seconds that the driver may stay silent in any one call. The first load after a boot can take 150.
      - Also the longest wait for another run on the node, and for the driver to restore vNPUs after a boot.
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
      - Keep the driver's recovery on and C(/etc/vnpu.cfg) in step, so that the same vNPUs come back after a reboot.
      - With V(false) the file is neither checked nor mended. The driver still saves to it if its recovery is on.
    type: bool
    default: true
"""

    OVERRIDE = r"""
options:
  override:
    description:
      - Checks to skip, by the reason that they fail with. Workloads can lose their NPU.
      - The driver's own refusals stand. A whole chip that runs a process is never split, and a vNPU that the vendor's
        container runtime made is never touched.
    type: list
    elements: str
    choices: [in_use, other_manager]
    default: []
"""
