"""Single values of a layout, read as people type them and as YAML delivers them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from .._errors import AscendError, Reason
from .catalog import TEMPLATE_NAMES
from .families import FAMILIES

MAX_CHIP_ID = 1023
MAX_NESTING = 8
MAX_CHARACTERS = 1_000_000


def invalid(message: str) -> AscendError:
    return AscendError(Reason.INVALID_LAYOUT, message)


def check_size(layout: Any) -> None:
    """Call this first: YAML aliases can make a few lines into a value that is endless, or too large to print."""
    level, size = [layout], 0
    for _depth in range(MAX_NESTING + 1):
        inner: list[Any] = []
        for value in level:
            if isinstance(value, int) and value.bit_length() > 64:
                raise invalid("The layout has a number that is far too large")
            size += len(value) if isinstance(value, Collection) else 1
            if size > MAX_CHARACTERS:
                raise invalid(f"The layout is larger than the limit of {MAX_CHARACTERS:,} characters")
            if isinstance(value, Collection) and not isinstance(value, (str, bytes)):
                inner += [*value, *value.values()] if isinstance(value, Mapping) else value
        if not inner:
            return
        level = inner
    raise invalid(f"The layout is nested more than the limit of {MAX_NESTING} levels deep, or contains itself")


def shown(value: Any) -> str:
    text = f"'{value}'" if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def integer(value: Any, what: str, lowest: int, highest: int) -> int:
    digits = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(value).strip()) if isinstance(value, (int, float, str)) else None
    if not digits or not lowest <= int(digits[1]) <= highest:
        raise invalid(f"{what} must be a whole number from {lowest} to {highest}, not {shown(value)}")
    return int(digits[1])


def boolean(value: Any, what: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise invalid(f"{what} must be true or false, not {shown(value)}")
    return word in ("true", "yes", "on", "1")


def words(value: Any, what: str) -> list[str]:
    """A selector's values in lower case, from one value, a list, or text with commas."""
    found = []
    for item in value if isinstance(value, (list, tuple)) else [value]:
        if isinstance(item, float):
            raise invalid(f"YAML read the value of {what} as the number {item}; quote the value")
        if item is not None and (isinstance(item, bool) or not isinstance(item, (int, str))):
            raise invalid(f"{what} takes a value or a list of values, not {shown(item)}")
        found += [word.strip().lower() for word in ("" if item is None else str(item)).split(",")]
    if not found or not all(found):
        raise invalid(f"{what} is empty or has an empty entry; give it a value, or leave it out")
    return found


def chip_ids(value: Any) -> frozenset[int] | None:
    """None stands for all chips."""
    parts = words(value, "chips")
    if parts == ["all"]:
        return None
    ids: set[int] = set()
    for part in parts:
        first, dash, last = part.partition("-")
        if not first.strip().isdigit() or (dash and not last.strip().isdigit()):
            raise invalid(f'chips takes physical ids such as 0, [0, 2] or "0-3,6", or all, not {shown(part)}')
        low = integer(first, "a chip id", 0, MAX_CHIP_ID)
        ids.update(range(low, integer(last or first, f"the end of the range {part}", low, MAX_CHIP_ID) + 1))
    return frozenset(ids)


def pci_addresses(value: Any) -> frozenset[str]:
    addresses = set()
    for word in words(value, "pci"):
        found = re.fullmatch(r"(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])", word)
        if not found:
            raise invalid(f'pci takes addresses such as "0000:01:00.0", not {shown(word)}; quote the value')
        addresses.add(f"{int(found[1] or '0', 16):04x}:{found[2]}")
    return frozenset(addresses)


def bare_name(name: str) -> str:
    """A model or family without the prefix, case and underscores in which spellings differ."""
    return re.sub(r"^ascend-?", "", re.sub(r"[\s_]", "", name.lower()))


def families(value: Any) -> frozenset[str]:
    known = {family.lower(): family for family in FAMILIES}
    known["91093"] = "A3"
    for word in words(value, "family"):
        if bare_name(word) not in known:
            raise invalid(
                f"unknown family {shown(word)}; the families are {', '.join(FAMILIES)}. For one model, use `model`"
            )
    return frozenset(known[bare_name(word)] for word in words(value, "family"))


def template(value: Any) -> str:
    name = str(value).strip().lower()
    if name not in TEMPLATE_NAMES:
        raise invalid(f"unknown template {shown(value)}; the templates are {', '.join(TEMPLATE_NAMES)}")
    return name
