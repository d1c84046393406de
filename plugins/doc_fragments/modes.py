# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    """Private to this collection. A plugin without one of these modes gives its own `support`."""

    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: full
"""
