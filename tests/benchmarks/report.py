"""Writing a report of 1,000 nodes with 32 vNPUs each, opening its page and filtering it."""

import statistics
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.timing import timed

from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet import store
from ansible_collections.npufleet.ascend.plugins.plugin_utils._report.files import render_files
from npusim import Node
from support import modules
from support.browser import Browser
from support.samples import many, render

# Each keystroke of a host's name, then words that mark a slice on every host.
TYPED = ["n", "np", "npu", "npu9", "npu99", "npu998", "v", "vir05_1c_8g", "116", "python", "nothing"]


def rows(scratch, smoke):
    """The ratios are to one second, and for a keystroke to the 0.1 s that feels immediate."""
    size, rounds = (20, 1) if smoke else (1000, 5)
    node = Node.create(Path(scratch, "node"), "910b4")
    modules.apply(node, [{"split": 4}])
    for vnpu in node.vnpus()[::2]:
        node.start_workload(vnpu["id"])
    page = render(Path(scratch), many(size, modules.facts(node)))
    entries = store.load(page.with_name("fleet.json"))

    writing = statistics.median(timed(render_files, entries, datetime.now(UTC)) for _ in range(rounds))
    yield f"rendering the page, sheets and metrics of {size} nodes, over 1 s", writing, f"{writing:.2f} s"

    with Browser() as browser:

        def keystroke(text):
            browser.type(text)
            browser.evaluate("drawn()")

        opening = statistics.median(timed(browser.open, page) for _ in range(rounds))
        typing = [
            statistics.median(each)
            for each in zip(*([timed(keystroke, t) for t in TYPED] for _ in range(rounds)), strict=True)
        ]
    megabytes = page.stat().st_size / 1e6
    yield f"opening the page of {size} nodes, over 1 s", opening, f"{opening:.2f} s until drawn, {megabytes:.1f} MB"
    figures = f"{max(typing) * 1000:.0f} ms until drawn; median {statistics.median(typing) * 1000:.0f} ms"
    yield f"the slowest filter on {size} nodes, over 0.1 s", max(typing) / 0.1, figures
