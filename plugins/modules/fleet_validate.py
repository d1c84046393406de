#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_validate
short_description: Check every host's layouts on the controller
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The work of the C(validate) role. It reads the C(vnpu_*) variables of each host.
options:
  facts:
    description:
      - The path of a C(fleet.json) to plan against. Without it, layouts are only parsed.
    type: str
  results:
    description:
      - The name of the variable in which each host has registered the result of M(npufleet.ascend.fleet_survey).
      - Without it, the variables come from inventory and C(-e). Those of a play or a role need the C(validate) role.
    type: str
    version_added: 0.2.0
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Parse every layout in inventory
  npufleet.ascend.fleet_validate:
  register: checked
"""

RETURN = r"""
table:
  description:
    - Lines of text, with one row for all hosts that have the same layout and outcome.
    - A list or, where Ansible prints results as YAML, one text.
  type: raw
  returned: success
problems:
  description: For each host that is to fail, why.
  type: dict
  returned: success
error:
  description: Why the inventory does not pass, or V(null).
  type: str
  returned: success
"""
