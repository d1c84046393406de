# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from ..plugin_utils._fleet.actions import HostAction

if TYPE_CHECKING:
    from ..plugin_utils._fleet.results import HostResult


class ActionModule(HostAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "gather_subset": {"type": "list", "elements": "str"},
        "root": {"type": "raw"},
        "timeout": {"type": "raw"},
    }

    def perform(self, arguments: dict[str, Any]) -> HostResult:
        return self.survey("report", **{name: value for name, value in arguments.items() if value is not None})
