# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks the node what it needs, and brings it the wheel for that and the restore program."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ..module_utils._errors import AscendError
from ..plugin_utils._fleet.files import user_path
from ..plugin_utils._fleet.python import explain_old_python
from ..plugin_utils._fleet.spelling import check_task_spelling
from ..plugin_utils._prepare import program, wheels


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        arguments = dict(self._task.args)
        wheel_dir = arguments.pop("wheel_dir", None)
        if arguments.get("restore_at_boot") is not None:
            arguments["restore_program"] = program.as_argument()
        try:
            if task_vars and task_vars.get("ansible_role_name") == "npufleet.ascend.prepare":
                check_task_spelling(task_vars, "prepare")
            result: dict[str, Any] = self._execute_module(module_args=arguments, task_vars=task_vars)
            if result.get("reason") != "cffi_missing" or arguments.get("wheel"):
                return explain_old_python(self, result, task_vars or {})
            wheel = self._find_wheel(wheel_dir, result["python"])
            if self._task.check_mode:
                known: dict[str, Any] = {key: result[key] for key in ("python", "warnings") if key in result}
                return {**known, "changed": True, "wheel": wheel.name}
            shell = self._connection._shell
            remote = shell.join_path(shell.tmpdir or self._make_tmp_path(), "cffi.whl")
            self._transfer_file(str(wheel), remote)
            self._fixup_perms2((shell.tmpdir, remote))
            result = self._execute_module(module_args={**arguments, "wheel": remote}, task_vars=task_vars)
            return {**result, "wheel": wheel.name}
        except AscendError as error:
            return error.as_result()
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @staticmethod
    def _find_wheel(wheel_dir: str | None, python: dict[str, Any]) -> Path:
        if not wheel_dir:
            return wheels.download(Path(constants.DEFAULT_LOCAL_TMP), python)  # type: ignore[attr-defined]
        folder = user_path(wheel_dir)
        wheel = wheels.choose(folder, python)
        if wheel is None:
            raise wheels.missing(folder, python, f"{folder} has none")
        return wheel
