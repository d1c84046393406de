#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_capture
short_description: Describe nodes in a file that can be shared
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The work of the C(capture) playbook. It writes a machine file for the simulator.
  - The file has no host name, serial number, die id, network address, super-pod id or process. It keeps PCI addresses,
    so that C(pci) rules can be rehearsed.
  - Hosts that differ only in their sensor readings share one file.
options:
  results:
    description:
      - The name of the variable in which each host has registered the result of M(npufleet.ascend.npu_facts).
    type: str
    required: true
  dest:
    description:
      - The file to write. Further kinds of node go to C(capture-2.json), C(capture-3.json) and so on, beside it.
      - If one of these exists and is not a capture, the task fails and writes nothing.
    type: str
    required: true
extends_documentation_fragment:
  - npufleet.ascend.fleet
"""

EXAMPLES = r"""
- name: Read the nodes
  npufleet.ascend.npu_facts:
  register: npus

- name: Write the file
  npufleet.ascend.fleet_capture:
    results: npus
    dest: capture.json
"""

RETURN = r"""
table:
  description:
    - Lines of text that say which hosts each file stands for.
    - A list or, where Ansible prints results as YAML, one text.
  type: raw
  returned: success
problems:
  description: For each host that could not be captured, why.
  type: dict
  returned: success
"""
