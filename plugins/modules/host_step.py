#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_step
short_description: Internal step of the roles, for one host
version_added: 0.2.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Private to this collection. It can change in any release; use the roles instead.
  - It reads the host's variables, runs the module that the step needs, and returns the host's record.
options:
  step:
    description:
      - Which step.
    type: str
    required: true
extends_documentation_fragment:
  - npufleet.ascend.modes
"""

EXAMPLES = r"""
- name: Read the host's variables for validate
  npufleet.ascend.host_step:
    step: validate
"""

RETURN = ""
