#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rollout_gate
short_description: Decide whether the next batch of a rollout starts
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Private to the C(rollout) role, whose variables and registered results it reads.
options:
  batch:
    description:
      - The number of the batch, from 1.
    type: int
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
proceed:
  description: Whether the batch starts.
  type: bool
  returned: success
progress:
  description: A line with the batch, its hosts and the failures so far.
  type: str
  returned: success
"""
