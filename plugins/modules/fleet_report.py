#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Judge a fleet's facts against inventory, and write the report
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The work of the C(report) role. Drift is judged by the C(vnpu_*) variables of each host.
options:
  results:
    description:
      - The name of the variable in which each host has registered the result of M(npufleet.ascend.fleet_survey).
    type: str
    required: true
  dest:
    description:
      - The folder for the report's files. Without it nothing is written, and every finding is a problem.
    type: str
  prune:
    description:
      - Drop the hosts that inventory no longer has from C(fleet.json). Otherwise they stay there, and count nowhere.
    type: bool
    default: false
    version_added: 0.2.0
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Read the nodes
  npufleet.ascend.fleet_survey:
  register: npus

- name: Write the report
  npufleet.ascend.fleet_report:
    results: npus
    dest: report
"""

RETURN = r"""
table:
  description:
    - Lines of text, in which equal hosts share a row.
    - A list or, where Ansible prints results as YAML, one text.
  type: raw
  returned: success
problems:
  description: For each host that is to fail, why.
  type: dict
  returned: success
"""
