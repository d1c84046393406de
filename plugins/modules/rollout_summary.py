#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout_summary
short_description: Make the table that ends a rollout
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Private to the C(rollout) role, whose variables and registered results it reads.
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Use it through the role
  ansible.builtin.import_role:
    name: npufleet.ascend.rollout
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
"""
