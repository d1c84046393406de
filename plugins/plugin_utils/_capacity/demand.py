"""capacity_wanted: from what inventory holds to demands, or to an error that names the entry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning import values
from ...module_utils._planning.layout import parse_fields
from ...module_utils._planning.model import Chip
from ...module_utils._planning.values import invalid, shown

MAX_ENTRIES = 64
MAX_COUNT = 1_000_000
_KEYS = ("count", "template", "min_memory_mb", "min_ai_cores", "whole", "family", "model", "group")


class Device(NamedTuple):
    """A vNPU or, without a template, a whole chip."""

    template: str | None
    ai_cores: int | None
    memory_mb: int | None


class Demand(NamedTuple):
    position: int
    text: str  # the entry, less its count
    amount: int
    template: str | None
    min_memory_mb: int
    min_ai_cores: int
    whole: bool
    families: frozenset[str] | None
    models: list[str] | None
    hosts: frozenset[str] | None

    def __str__(self) -> str:
        return f"entry {self.position} ({self.text})"

    def covers(self, host: str, chip: Chip) -> bool:
        return (
            (self.hosts is None or host in self.hosts)
            and (self.families is None or chip.family in self.families)
            and (self.models is None or any(fnmatchcase(values.bare_name(chip.model or ""), m) for m in self.models))
        )

    def accepts(self, device: Device) -> bool:
        if self.whole or device.template is None:
            return self.whole and device.template is None
        return (
            self.template in (None, device.template)
            and (device.memory_mb or 0) >= self.min_memory_mb
            and (device.ai_cores or 0) >= self.min_ai_cores
        )


def parse_demands(wanted: Any, groups: Mapping[str, Sequence[str]]) -> list[Demand]:
    if wanted is None or wanted == "":
        return []
    if not isinstance(wanted, (list, tuple)):
        raise _bad(f" is a list of entries, each starting with a dash, not {shown(wanted)}")
    if len(wanted) > MAX_ENTRIES:
        raise _bad(f" has {len(wanted)} entries; the limit is {MAX_ENTRIES}")
    demands = []
    for position, entry in enumerate(wanted, 1):
        try:
            demands.append(_parse_entry(position, entry, groups))
        except AscendError as error:
            raise _bad(f", entry {position}: {error}") from None
    return demands


def _bad(problem: str) -> AscendError:
    return AscendError(Reason.INVALID_OPTION, f"capacity_wanted{problem}")


def _parse_entry(position: int, entry: Any, groups: Mapping[str, Sequence[str]]) -> Demand:
    if not isinstance(entry, Mapping):
        raise invalid(f"an entry is a mapping such as {{count: 4, template: vir02}}, not {shown(entry)}")
    fields = parse_fields(entry, _KEYS)
    if "count" not in fields:
        raise invalid("count is missing")
    amount = values.integer(fields.pop("count"), "count", 0, MAX_COUNT)
    if "whole" in fields and not values.boolean(fields["whole"], "whole"):
        del fields["whole"]
    least = {key: values.integer(fields[key], key, 1, MAX_COUNT) for key in fields if key.startswith("min_")}
    if ("template" in fields) + ("whole" in fields) + bool(least) != 1:
        raise invalid("say what counts in one way: template, or min_memory_mb and min_ai_cores, or `whole: true`")
    return Demand(
        position=position,
        amount=amount,
        template=values.template(fields["template"]) if "template" in fields else None,
        min_memory_mb=least.get("min_memory_mb", 0),
        min_ai_cores=least.get("min_ai_cores", 0),
        whole="whole" in fields,
        families=values.families(fields["family"]) if "family" in fields else None,
        models=list(map(values.bare_name, values.words(fields["model"], "model"))) if "model" in fields else None,
        hosts=_members(fields["group"], groups) if "group" in fields else None,
        text=", ".join("whole" if key == "whole" else f"{key} {_typed(fields[key])}" for key in _KEYS if key in fields),
    )


def _typed(value: Any) -> str:
    return " ".join((",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)).split())


def _members(value: Any, groups: Mapping[str, Sequence[str]]) -> frozenset[str]:
    hosts: set[str] = set()
    for word, typed in zip(values.words(value, "group"), map(str.strip, _typed(value).split(",")), strict=False):
        names = [typed] if typed in groups else [name for name in groups if name.lower() == word]
        if len(names) != 1:
            raise invalid(f"unknown group {shown(typed)}; inventory has {', '.join(sorted(groups)[:30])}")
        hosts.update(groups[names[0]])
    return frozenset(hosts)
