#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cffi_backend
short_description: Give a node its cffi, and the program that restores its vNPUs at boot
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - The other modules call the Ascend driver through the Python package cffi. If the node's Python lacks it, the
    controller picks the wheel for that Python and architecture. The wheel is unpacked under C(/opt/npufleet/cffi),
    where the other modules look for it.
  - With O(restore_at_boot=true), the node also gets a program that brings its vNPUs, the slices of its chips, back
    after a reboot.
  - The node needs no pip, compiler or network.
options:
  state:
    description:
      - V(absent) removes all that this module has installed, the restore program included, and never the system's cffi.
    type: str
    choices: [present, absent]
    default: present
  restore_at_boot:
    description:
      - V(true) installs C(/opt/npufleet/restore.pyz), replacing a copy from another release, and enables the systemd
        unit C(npufleet-ascend-restore.service), which runs it at boot. A node without systemd gets the program and a
        warning.
      - V(false) removes both. Without this option they are left as they are.
    type: bool
    version_added: 0.2.0
  restore_program:
    description:
      - The packed restore program. The controller fills this in, so leave it out.
    type: str
    version_added: 0.2.0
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
      - Where the node's C(/opt) and C(/etc) are found.
    type: path
    default: /
extends_documentation_fragment:
  - npufleet.ascend.modes
attributes:
  diff_mode:
    support: none
"""

EXAMPLES = r"""
- name: Provide cffi unless the node has it
  npufleet.ascend.cffi_backend:

- name: Provide cffi, and restore vNPUs at boot
  npufleet.ascend.cffi_backend:
    restore_at_boot: true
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

import base64
import zlib
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._arguments import ROOT, Request, run
from ..module_utils._cffi import provision
from ..module_utils._errors import AscendError, Reason
from ..module_utils._files import require_root
from ..module_utils._restore import install as restorer


def provide_cffi(request: Request, result: dict[str, Any], wheel: str | None) -> None:
    if not provision.find_backend(request.root):
        provision.check_destination(request.root)
        if not wheel:
            raise AscendError(Reason.CFFI_MISSING, "This Python has no cffi, and no wheel was given")
        if not request.check_mode:
            provision.install(request.root, wheel)
        result["changed"] = True
    result["path"] = provision.find_backend(request.root)


def main() -> None:
    options = {
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "wheel_dir": {"type": "path"},
        "wheel": {"type": "path"},
        "restore_at_boot": {"type": "bool"},
        "restore_program": {"type": "str", "no_log": True},
    }
    module = AnsibleModule(
        {**options, **ROOT}, required_if=[("restore_at_boot", True, ["restore_program"])], supports_check_mode=True
    )

    def work(request: Request, result: dict[str, Any]) -> None:
        result["python"] = provision.describe_python()
        require_root(request.root)
        absent, restore = module.params["state"] == "absent", module.params["restore_at_boot"]
        if absent or restore is False:
            result["changed"] = restorer.uninstall(request.root, request.check_mode)
        if absent:
            result["changed"] |= provision.remove(request.root, request.check_mode)
            return
        if restore and not restorer.has_systemd(request.root):
            result["warnings"].append(restorer.without_systemd())
        provide_cffi(request, result, module.params["wheel"])
        if restore:
            program = zlib.decompress(base64.b64decode(module.params["restore_program"]))
            result["changed"] |= restorer.install(request.root, program, request.check_mode)

    run(module, work)


if __name__ == "__main__":
    main()
