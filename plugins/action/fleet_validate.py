# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet import store
from ..plugin_utils._fleet.actions import FleetAction, RanOnce
from ..plugin_utils._fleet.files import user_path
from ..plugin_utils._fleet.outcomes import Summary
from ..plugin_utils._fleet.validate import validate


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"facts": {"type": "str"}, "results": {"type": "str"}}

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        entries = store.load(user_path(arguments["facts"])) if arguments["facts"] else None
        try:
            intents = self.intents(arguments["results"], "validate", unused_too=True)
        except RanOnce:  # which suits a check of inventory
            intents = self.intents(None, "validate", unused_too=True)
        return validate(intents, entries)
