#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_survey
short_description: Read a node for a report or an export
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Runs M(npufleet.ascend.npu_facts), and returns its facts instead of setting them, together with what the host's
    C(vnpu_*) variables want.
  - Register the result, and give its name to M(npufleet.ascend.fleet_report) or M(npufleet.ascend.fleet_export).
options:
  gather_subset:
    description:
      - As in M(npufleet.ascend.npu_facts).
    type: list
    elements: str
    default: [min, cann]
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.modes
attributes:
  diff_mode:
    support: N/A
"""

EXAMPLES = r"""
- name: Read the nodes
  npufleet.ascend.fleet_survey:
    gather_subset: [min]
  register: npus
"""

RETURN = r"""
facts:
  description: What M(npufleet.ascend.npu_facts) would set as C(ansible_facts.ascend).
  type: dict
  returned: success
intent:
  description: The host's layout and options, in a form only for this collection.
  type: dict
  returned: always
"""
