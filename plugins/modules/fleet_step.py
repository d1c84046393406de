#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_step
short_description: Internal step of the roles, for the whole fleet
version_added: 0.2.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Private to this collection. It can change in any release; use the roles instead.
  - It reads the hosts' records and the role's variables, and returns a table.
options:
  step:
    description:
      - Which step.
    type: str
    required: true
  results:
    description:
      - The name of the variable in which each host has registered its record.
    type: str
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Choose the hosts that a saved plan changes
  npufleet.ascend.fleet_step:
    step: targets
"""

RETURN = ""
