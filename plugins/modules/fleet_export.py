#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_export
short_description: Write a fleet's live vNPUs as host variables
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The work of the C(export) role. It replaces only files that it wrote and that have not been edited since.
options:
  results:
    description:
      - The name of the variable in which each host has registered the result of M(npufleet.ascend.fleet_survey).
    type: str
    required: true
  dest:
    description:
      - The folder that gets C(host_vars).
    type: str
    required: true
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Read the nodes
  npufleet.ascend.fleet_survey:
  register: npus

- name: Write the host variables
  npufleet.ascend.fleet_export:
    results: npus
    dest: export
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
