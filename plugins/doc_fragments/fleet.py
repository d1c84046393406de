# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    """Private to this collection; pairs up with FleetAction in plugin_utils/_fleet/actions.py."""

    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: none
  action:
    description: Runs on the controller, and contacts no node.
    support: full
  bypass_host_loop:
    description: Runs once for all hosts of the play.
    support: full
"""
