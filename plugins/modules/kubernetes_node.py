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
  - Does one of the steps that the C(rollout) role takes under Kubernetes, for use in a play of your own. It runs
    C(kubectl) on the controller.
  - The annotation C(npufleet.ascend/rollout) marks the node from the first step until V(release), and records whether
    this action cordoned it.
options:
  name:
    description:
      - The node's name in Kubernetes.
    type: str
    required: true
  step:
    description:
      - V(claim) only marks the node. That is enough for a change that destroys and splits nothing.
      - V(cordon) marks the node and cordons it, so that no new pod arrives.
      - V(drain) does the same, then evicts pods and waits until they are gone. With O(planned) it evicts only the pods
        that are in the way of that plan. Without it, it drains the whole node.
      - V(refresh) restarts the node's device plugin, and waits until the node offers the chips and vNPUs in O(applied).
      - V(release) removes the mark. It uncordons the node only if V(cordon) or V(drain) cordoned it.
    type: str
    choices: [claim, cordon, drain, refresh, release]
    required: true
  planned:
    description:
      - For V(drain), the result of M(npufleet.ascend.vnpu_layout) in check mode, read after the node was cordoned. It
        may have failed with the reason C(in_use).
    type: dict
    version_added: 0.2.0
  evict:
    description:
      - Which pods V(drain) evicts. V(affected) takes those that hold a device which the plan destroys or splits, and
        those that may own one unseen because they are starting or crashing. V(node) runs C(kubectl drain).
      - The default is V(affected) with O(planned), and V(node) without it.
    type: str
    choices: [affected, node]
    version_added: 0.2.0
  applied:
    description:
      - For V(refresh), the result of the M(npufleet.ascend.vnpu_layout) task that changed this node.
    type: dict
  kubectl:
    description:
      - The command, with any options such as C(--context), as a line or a list.
    type: raw
    default: kubectl
  drain_args:
    description:
      - Options of C(kubectl drain), as a line or a list. They also hold when only some pods are evicted.
      - These are C(--force), C(--delete-emptydir-data), C(--grace-period), C(--timeout), C(--disable-eviction),
        C(--pod-selector), C(--skip-wait-for-delete-timeout), C(--ignore-daemonsets) and C(--chunk-size). Any other is
        refused.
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
  whole_resource:
    description:
      - The resource name under which the device plugin offers whole chips, or a list of names. Leave it empty for the
        vendor's names, C(huawei.com/Ascend910) and C(huawei.com/Ascend310P).
    type: raw
    default: []
    version_added: 0.2.0
  timeout:
    description:
      - The longest wait for pods to go, and for the node to offer its new resources, in seconds.
    type: int
    default: 600
extends_documentation_fragment:
  - npufleet.ascend.modes
attributes:
  diff_mode:
    support: none
  action:
    description: Runs on the controller, and contacts no node.
    support: full
  bypass_host_loop:
    description: Runs once for all hosts of the play.
    support: none
"""

EXAMPLES = r"""
- name: Keep new pods off the node
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: cordon

- name: Plan the change, and see who holds the devices
  npufleet.ascend.vnpu_layout:
    layout: [{split: 4}]
  check_mode: true
  register: planned
  failed_when: planned.reason | default('in_use') != 'in_use'

- name: Evict only the pods that are in the way
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: drain
    planned: "{{ planned }}"

- name: Make the change
  npufleet.ascend.vnpu_layout:
    layout: [{split: 4}]
  register: applied

- name: Restart the device plugin, and wait for the new vNPUs
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: refresh
    applied: "{{ applied }}"

- name: Drain the whole node, as for a driver upgrade
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: drain
    drain_args: --delete-emptydir-data

- name: Give the node back
  npufleet.ascend.kubernetes_node:
    name: "{{ inventory_hostname }}"
    step: release
"""

RETURN = r"""
evicted:
  description: The pods that were evicted, or in check mode would be, each as its namespace and name.
  type: list
  elements: str
  returned: when O(step=drain) succeeds
  sample: [serving/model-7d9c4]
reason:
  description:
    - Why the step failed. It is V(invalid_option), V(kubernetes), or V(in_use) for a workload that is in the way and
      that no eviction would stop.
  type: str
  returned: failure
msg:
  description: The cause, with what kubectl said.
  type: str
  returned: failure
"""
