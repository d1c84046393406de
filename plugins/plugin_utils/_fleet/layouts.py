"""From `vnpu_layout` and `vnpu_layouts`, as inventory holds them, to a list of rules."""

from __future__ import annotations

import json
from typing import Any, Mapping

import yaml

from ...module_utils._planning.values import invalid, shown

INLINE = "(inline)"


def plain(value: Any) -> Any:
    """The value as a module would receive it: built-in types only, with no tags and no lazy containers."""
    return json.loads(
        json.dumps(value, default=lambda other: dict(other) if isinstance(other, Mapping) else str(other))
    )


def _from_text(value: Any, variable: str) -> Any:
    """INI inventories and `-e name=value` deliver a list or a mapping as text."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return plain(yaml.safe_load(value))
    except yaml.YAMLError as error:
        raise invalid(f"{variable} is text that is not valid YAML: {error}") from None


def named_layouts(layouts: Any) -> dict[str, Any]:
    if isinstance(layouts, Mapping):
        layouts = {str(name): rules for name, rules in layouts.items()}  # YAML reads some names as dates
    layouts = _from_text(plain(layouts), "vnpu_layouts")
    if layouts is not None and not isinstance(layouts, Mapping):
        raise invalid(f"vnpu_layouts maps each name to a list of rules; it cannot be {shown(layouts)}")
    return {name: _from_text(rules, f"Layout {name}") for name, rules in (layouts or {}).items()}


def resolve(layout: Any, layouts: Any) -> tuple[str, Any]:
    """The layout's name and its rules, not yet parsed."""
    layout = _from_text(plain(layout), "vnpu_layout")
    if isinstance(layout, bool) or not isinstance(layout, (str, int)):
        return INLINE, layout
    known, typed = named_layouts(layouts), str(layout)
    names = [typed] if typed in known else [name for name in known if name.strip().lower() == typed.strip().lower()]
    if len(names) != 1:
        raise invalid(f"Unknown layout {shown(typed)}; vnpu_layouts has {', '.join(sorted(known)) or 'none'}")
    return names[0], known[names[0]]
