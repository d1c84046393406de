"""Reads back the tables that playbooks print."""

import json
import re
from typing import NamedTuple


class Row(NamedTuple):
    layout: str
    outcome: str
    detail: str


def messages(output):
    """Each message of several lines."""
    return [json.loads(text) for text in re.findall(r'^    "msg": (\[$.*?^    \])', output, re.MULTILINE | re.DOTALL)]


def _names(folded):
    for name in folded.split(", "):
        run = re.fullmatch(r"(.*)\[(\d+):(\d+)\](.*)", name)
        if run:
            yield from (f"{run[1]}{n:0{len(run[2])}}{run[4]}" for n in range(int(run[2]), int(run[3]) + 1))
        else:
            yield name


def rows(output):
    """Each host's row in the last table."""
    header, *lines = messages(output)[-1]
    starts = [word.start() for word in re.finditer(r"\S+", header)]
    merged = []
    for line in lines:
        total = re.match(r"(\d+) hosts?: ", line)
        if total:
            break
        cells = [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=False)]
        merged.append(
            cells if cells[0] else [f"{old} {new}".strip() for old, new in zip(merged.pop(), cells, strict=False)]
        )
    found = {host: Row(*cells[2:]) for cells in merged for host in _names(cells[1])}
    assert len(found) == int(total[1]) == sum(int(cells[0]) for cells in merged), output
    return found


def outcomes(output):
    return {host: row.outcome for host, row in rows(output).items()}


def failed_hosts(output):
    """Those that Ansible's own recap counts as failed or unreachable."""
    recap = re.findall(r"^(\S+) +: ok=.*unreachable=(\d+) +failed=(\d+)", output, re.MULTILINE)
    return {host for host, unreachable, failed in recap if int(unreachable) or int(failed)}
