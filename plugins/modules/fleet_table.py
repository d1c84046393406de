#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_table
short_description: Sum up what a layout did to a fleet
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Makes the table that ends the C(apply) playbook. Failed and unreachable hosts are in it.
options:
  results:
    description:
      - The name of the variable in which each host has registered the result of M(npufleet.ascend.vnpu_layout).
    type: str
    required: true
  left_alone:
    description:
      - Hosts outside the play to list as left alone, each with a remark that may be empty.
    type: dict
    default: {}
    version_added: 0.2.0
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Make every chip whole
  npufleet.ascend.vnpu_layout:
    layout: [{split: 1}]
  register: applied

- name: Sum the fleet up
  npufleet.ascend.fleet_table:
    results: applied
  register: summary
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
unreachable_hosts:
  description: The hosts that could not be reached.
  type: list
  elements: str
  returned: success
"""
