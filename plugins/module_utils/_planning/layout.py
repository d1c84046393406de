"""The layout language: from what inventory holds to rules, or to an error that names the rule."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

from .._errors import AscendError
from . import values
from .values import invalid, shown

MAX_RULES = 1024
MAX_VNPUS = 16
SELECTORS = ("chips", "pci", "family", "model", "driver")
ACTIONS = ("vnpus", "split", "ignore")


class Want(NamedTuple):
    template: str
    id: int | None = None
    vgroup: int | None = None


class Rule(NamedTuple):
    position: int
    chips: frozenset[int] | None
    pci: frozenset[str] | None
    families: frozenset[str] | None
    models: list[str] | None
    drivers: list[str] | None
    vnpus: tuple[Want, ...] | None  # empty for a whole chip, `split: 1` included
    split: int | None
    ignore: bool


def at_rule(position: int, error: AscendError) -> AscendError:
    return AscendError(error.reason, f"Rule {position}: {error}", **error.details)


def parse_layout(layout: Any) -> list[Rule]:
    values.check_size(layout)
    if not isinstance(layout, (list, tuple)):
        raise invalid(f"A layout is a list of rules, each starting with a dash, not {shown(layout)}")
    if len(layout) > MAX_RULES:
        raise invalid(f"The layout has {len(layout)} rules; the limit is {MAX_RULES}")
    rules = []
    for position, rule in enumerate(layout, 1):
        try:
            rules.append(_parse_rule(position, rule))
        except AscendError as error:
            raise at_rule(position, error) from None
    return rules


def parse_fields(mapping: Mapping[Any, Any], allowed: tuple[str, ...]) -> dict[str, Any]:
    fields = {}
    for key, value in mapping.items():
        name = str(key).strip().lower()
        if name not in allowed and value is None and ":" in name:
            raise invalid(f"unknown key {shown(key)}; put a space after the colon")
        if name not in allowed and value is None and name[:1].isdigit():
            raise invalid(f'unknown key {shown(key)}: YAML cut a value at its comma; quote the value, as in "0-3,6"')
        if name not in allowed:
            raise invalid(f"unknown key {shown(key)}; the keys are {', '.join(allowed)}")
        if name in fields:
            raise invalid(f"{name} is given twice")
        if value is None or value == "":
            hint = " (a whole chip is `vnpus: []` or `split: 1`)" if name == "vnpus" else ""
            raise invalid(f"{name} is empty; give it a value{hint}, or leave it out")
        fields[name] = value
    return fields


def _parse_rule(position: int, rule: Any) -> Rule:
    if not isinstance(rule, Mapping):
        raise invalid(f"a rule is a mapping such as {{family: 310P, split: 2}}, not {shown(rule)}")
    fields = parse_fields(rule, SELECTORS + ACTIONS)
    if "ignore" in fields and not values.boolean(fields["ignore"], "ignore"):
        del fields["ignore"]
    actions = [name for name in ACTIONS if name in fields]
    if len(actions) != 1:
        raise invalid(f"needs exactly one of vnpus, split and `ignore: true`; it has {' and '.join(actions) or 'none'}")
    split = values.integer(fields["split"], "split", 1, MAX_VNPUS) if "split" in fields else None
    return Rule(
        position=position,
        chips=values.chip_ids(fields.get("chips", "all")),
        pci=values.pci_addresses(fields["pci"]) if "pci" in fields else None,
        families=values.families(fields["family"]) if "family" in fields else None,
        models=list(map(values.bare_name, values.words(fields["model"], "model"))) if "model" in fields else None,
        drivers=values.words(fields["driver"], "driver") if "driver" in fields else None,
        vnpus=_parse_vnpus(fields["vnpus"]) if "vnpus" in fields else () if split == 1 else None,
        split=None if split == 1 else split,
        ignore="ignore" in fields,
    )


def _parse_vnpus(vnpus: Any) -> tuple[Want, ...]:
    if isinstance(vnpus, Mapping):
        names = [values.template(name) for name in vnpus]
        if len(set(names)) < len(names):
            raise invalid("vnpus names a template twice; give it once, with the total count")
        vnpus = [{"template": name, "count": count} for name, count in vnpus.items()]
    if not isinstance(vnpus, (list, tuple)):
        raise invalid(f"vnpus is {{template: count}} or a list of templates, not {shown(vnpus)}")
    wants: list[Want] = []
    for entry in vnpus:
        wants += parse_entry(entry if isinstance(entry, Mapping) else {"template": entry})
        if len(wants) > MAX_VNPUS:
            raise invalid(f"vnpus asks for more than the limit of {MAX_VNPUS} vNPUs a chip")
    ids = [want.id for want in wants if want.id is not None]
    for vnpu_id in ids:
        if ids.count(vnpu_id) > 1:
            raise invalid(f"id {vnpu_id} is used twice")
    return tuple(wants)


def parse_entry(entry: Mapping[Any, Any]) -> list[Want]:
    fields = parse_fields(entry, ("template", "id", "vgroup", "count"))
    if "template" not in fields:
        raise invalid("a vNPU needs a template")
    want = Want(
        values.template(fields["template"]),
        values.integer(fields["id"], "id", 100, 115 + 16 * values.MAX_CHIP_ID) if "id" in fields else None,
        values.integer(fields["vgroup"], "vgroup", 0, 3) if "vgroup" in fields else None,
    )
    count = values.integer(fields.get("count", 1), f"the count of {want.template}", 0, MAX_VNPUS)
    if want.id is not None and count > 1:
        raise invalid(f"id {want.id} is used twice: an entry with an id is one vNPU, not {count}")
    return [want] * count
