"""From `vnpu_layout` and `vnpu_layouts`, as inventory holds them, to a list of rules."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from typing import Any

from ...module_utils._errors import Reason
from ...module_utils._planning.values import invalid, shown
from .variables import plain, structured

NONE, INLINE, UNKNOWN = "-", "(inline)", "?"


def _loaded(value: Any, name: str) -> Any:
    return structured(plain(value, name, Reason.INVALID_LAYOUT), name, Reason.INVALID_LAYOUT)


def is_name(layout: Any) -> bool:
    return (
        isinstance(layout, (str, int, date))
        and not isinstance(layout, bool)
        and str(layout).lstrip()[:1] not in ("[", "{")
    )


def named_layouts(layouts: Any) -> dict[str, Any]:
    layouts = _loaded(layouts, "vnpu_layouts")
    if layouts is not None and not isinstance(layouts, Mapping):
        raise invalid(
            f"vnpu_layouts maps each name to a list of rules; it cannot be {shown(layouts)}. "
            "A host's own layout goes in vnpu_layout"
        )
    return {name: structured(rules, f"Layout {name}", Reason.INVALID_LAYOUT) for name, rules in (layouts or {}).items()}


def resolve(layout: Any, layouts: Any, source: str = "vnpu_layouts") -> tuple[str, Any]:
    """The layout's name and its rules, not yet parsed. `source` is what the user knows `layouts` as."""
    if not is_name(layout):
        return INLINE, _loaded(layout, "vnpu_layout")
    known, typed = named_layouts(layouts), str(layout)
    names = [typed] if typed in known else [name for name in known if name.strip().lower() == typed.strip().lower()]
    if len(names) != 1:
        raise invalid(f"Unknown layout {shown(typed)}; {source} has {', '.join(sorted(known)) or 'none'}")
    if known[names[0]] is None:
        raise invalid(f"Layout {names[0]} is empty; a layout that changes nothing is `[]`")
    return names[0], known[names[0]]
