#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubernetes_node
short_description: Take a Kubernetes node through a change of its vNPUs
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - One step of the C(rollout) role, through kubectl. An annotation on the node records whether we cordoned it.
options:
  name:
    description:
      - The node's name in Kubernetes.
    type: str
    required: true
  step:
    description:
      - V(claim) marks the node, and V(drain) also cordons and drains it.
      - V(refresh) restarts its device plugin, and waits until it offers the vNPUs in O(applied).
      - V(release) removes the mark, and uncordons the node if V(drain) cordoned it.
    type: str
    choices: [claim, drain, refresh, release]
    required: true
  applied:
    description:
      - The result of M(npufleet.ascend.vnpu_layout) on this node.
    type: dict
  kubectl:
    description:
      - The command, with any options, as a line or a list.
    type: raw
    default: kubectl
  drain_args:
    description:
      - More options for C(kubectl drain).
    type: raw
    default: []
  plugin_namespace:
    description:
      - The namespace of the device plugin's pods.
    type: str
    default: kube-system
  plugin_selector:
    description:
      - The labels of the device plugin's pods.
    type: str
    default: name=ascend-device-plugin-ds
  timeout:
    description:
      - The longest wait, in seconds.
    type: int
    default: 600
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: none
  action:
    description: Runs on the controller, and contacts no node.
    support: full
  bypass_host_loop:
    description: Runs once for all hosts of the play.
    support: none
"""

EXAMPLES = r"""
- name: Drain the node
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: drain

- name: Give it back
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: release
"""

RETURN = r"""
msg:
  description: What kubectl said.
  type: str
  returned: failure
"""
