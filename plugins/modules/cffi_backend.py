#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cffi_backend
short_description: Give a node the cffi that the other modules need
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Leaves a node whose Python has C(_cffi_backend) alone. Otherwise the controller picks the cffi wheel for the node's
    Python and architecture, and it is unpacked under C(/opt/npufleet/cffi), where the other modules look for it.
  - The node needs no pip, compiler or network.
options:
  state:
    description:
      - V(absent) removes all that this module has unpacked, and never the system's cffi.
    type: str
    choices: [present, absent]
    default: present
  wheel_dir:
    description:
      - A folder of cffi wheels on the controller. Without it, the controller runs C(pip download).
    type: path
  wheel:
    description:
      - A wheel that is already on the node, to use instead.
    type: path
  root:
    description:
      - Where the node's C(/opt) is found.
    type: path
    default: /
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: none
"""

EXAMPLES = r"""
- name: Provide cffi unless the node has it
  npufleet.ascend.cffi_backend:
"""

RETURN = r"""
path:
  description: The file that the node's Python loads.
  type: str
  returned: success, with O(state=present)
wheel:
  description: The name of the wheel that the controller chose.
  type: str
  returned: when one was needed
python:
  description: The node's Python C(version), C(machine) and C(glibc).
  type: dict
  returned: when the module ran on the node
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._arguments import ROOT, Request, run
from ..module_utils._cffi import provision
from ..module_utils._errors import AscendError, Reason


def main() -> None:
    options = {
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "wheel_dir": {"type": "path"},
        "wheel": {"type": "path"},
    }
    module = AnsibleModule({**options, **ROOT}, supports_check_mode=True)

    def work(request: Request, result: dict[str, Any]) -> None:
        result["python"] = provision.describe_python()
        if module.params["state"] == "absent":
            result["changed"] = provision.remove(request.root, request.check_mode)
            return
        if not provision.find_backend(request.root):
            provision.check_destination(request.root)
            if not module.params["wheel"]:
                raise AscendError(Reason.CFFI_MISSING, "This Python has no cffi, and no wheel was given")
            if not request.check_mode:
                provision.install(request.root, module.params["wheel"])
            result["changed"] = True
        result["path"] = provision.find_backend(request.root)

    run(module, work)


if __name__ == "__main__":
    main()
