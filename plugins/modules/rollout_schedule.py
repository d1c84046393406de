#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout_schedule
short_description: Cut the hosts that differ into a canary and batches
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Private to the C(rollout) role, whose variables and registered results it reads.
options:
  batch:
    description:
      - Hosts in each batch after the canary, or a percentage of the hosts that differ.
    type: raw
    required: true
  max_failures:
    description:
      - How many hosts may fail, or a percentage of the hosts that differ.
    type: raw
    required: true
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
    - Lines of text, with every host's plan and the hosts of each batch.
    - A list or, where Ansible prints results as YAML, one text.
  type: raw
  returned: success
"""
