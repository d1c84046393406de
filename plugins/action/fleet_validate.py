# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from typing import Any, ClassVar, Mapping

from ..module_utils._errors import AscendError
from ..module_utils._planning.layout import parse_layout
from ..plugin_utils._fleet import store
from ..plugin_utils._fleet.actions import FleetAction, Host, user_path
from ..plugin_utils._fleet.assess import LAYOUT_REASONS, assess
from ..plugin_utils._fleet.layouts import named_layouts
from ..plugin_utils._fleet.table import Row, as_result, layout_row


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"facts": {"type": "str"}}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        saved = store.load(user_path(arguments["facts"])) if arguments["facts"] else None
        self._parsed: set[str] = set()
        rows = [self._validate(host, saved) for host in self.hosts()]
        failed = sum(row.fails for row in rows)
        planned = any(row.outcome in ("ok", "would change") for row in rows)
        error = None
        if failed:
            error = f"The inventory is not valid for {failed} of {len(rows)} hosts; see the table above"
        elif saved is None and not self._parsed:
            error = "Nothing was checked: no targeted host has vnpu_layout or vnpu_layouts"
        elif saved is not None and not planned:
            error = f"Nothing was checked: no targeted host has both a layout and usable facts in {arguments['facts']}"
        notes = ["Layouts were only parsed. Set validate_facts to a fleet.json to plan them."] if saved is None else []
        return {**as_result(rows, notes), "error": error}

    def _parse(self, name: str, rules: Any) -> None:
        key = json.dumps(rules)
        try:
            if key not in self._parsed:
                parse_layout(rules)
        except AscendError as error:
            raise AscendError(error.reason, f"Layout {name}: {error}") from None
        self._parsed.add(key)

    def _validate(self, host: Host, saved: Mapping[str, Any] | None) -> Row:
        name = host.layout_name()
        try:
            for each, rules in named_layouts(host.get("vnpu_layouts")).items():
                self._parse(each, rules)
            name, rules = host.layout()
            if rules is None:
                return Row(host.name, name, "left alone")
            self._parse(name, rules)
            options = host.plan_options()
        except AscendError as error:
            return layout_row(host.name, name, error.as_result(), "")
        facts = saved and saved.get(host.name, {}).get("facts")
        if not facts:
            return Row(host.name, name, "parsed" if saved is None else "no saved facts")
        result = assess(facts, rules, *options)
        if result["failed"] and result["reason"] not in (*LAYOUT_REASONS, "impact"):
            return Row(host.name, name, f"not checked: {result['reason']}", result["msg"])
        return layout_row(host.name, name, result, "would change")
