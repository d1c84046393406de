# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: plan
short_description: Plan a layout against a node's facts
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Gives what a check run of M(npufleet.ascend.vnpu_layout) would, without contacting the node.
  - It leaves out the check for workloads, which come and go by the minute.
positional: layout, layouts
options:
  _input:
    description: The value of C(ansible_facts.ascend), or a host's C(facts) in C(fleet.json).
    type: dict
    required: true
  layout:
    description: A list of rules, or the name of one of O(layouts).
    type: raw
    required: true
  layouts:
    description: Layouts by name.
    type: dict
"""

EXAMPLES = r"""
- name: Gather facts
  npufleet.ascend.npu_facts:

- name: Make sure that halves would fit
  ansible.builtin.assert:
    that: not plan.failed
    fail_msg: "{{ plan.msg | default('') }}"
  vars:
    plan: "{{ ansible_facts.ascend | npufleet.ascend.plan([{'split': 2}]) }}"
"""

RETURN = r"""
_value:
  description:
    - C(changed), C(impact) and C(chips) as the module returns them, and C(boot_drift), a list of the ways in which
      the boot file differs.
    - C(failed), and with it C(reason) and C(msg), if the layout would be refused.
  type: dict
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._errors import AscendError
from ..module_utils._planning.boot_review import BOOT_PATH
from ..module_utils._planning.model import Plan
from ..module_utils._planning.policy import Policy
from ..module_utils._planning.review import Review
from ..plugin_utils._fleet.assess import as_check_run, review_facts
from ..plugin_utils._fleet.layouts import resolve
from ..plugin_utils._fleet.store import complete
from ..plugin_utils._fleet.variables import plain


def plan(facts: Any, layout: Any, layouts: Any = None) -> dict[str, Any]:
    if not isinstance(facts, Mapping) or not {"state", "chips", "boot_file"} <= facts.keys():
        raise AnsibleFilterError("npufleet.ascend.plan takes ansible_facts.ascend as its input, and a layout after it")
    try:
        review = review_facts(complete(plain(facts, "The input")), resolve(layout, layouts)[1], Policy())
    except AscendError as error:
        review = Review(Plan(()), error)
    return {**as_check_run(review), "boot_drift": [each.text for each in review.drift if each.path == BOOT_PATH]}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"plan": plan}
