"""fleet.html in headless Chromium."""

import pytest

from support.browser import evaluate
from support.samples import HOSTILE, many, mixed

pytestmark = pytest.mark.system
VISIBLE = 'const visible = () => all("article").filter(n => n.offsetParent).map(n => all("h3", n)[0].textContent);'


def test_six_nodes_are_drawn_totalled_and_filtered(fleet):
    mixed(fleet)
    fleet.nodes["train2"].configure(error_texts={0x80E01801: HOSTILE})
    fleet.run("report", fails=True)

    page = evaluate(
        fleet.folder / "report/fleet.html",
        VISIBLE
        + """
        const texts = selector => all(selector).map(each => each.textContent);
        const table = id => all(id + " tbody tr").map(row => [...row.cells].map(cell => cell.textContent).join(" "));
        const bar = all("span", all("article").find(n => n.dataset.words.startsWith("edge1")).querySelector(".chip"));
        const page = {
          order: visible(), badges: texts("h1 em"), marked: texts(".chip.sick b, .chip.drifted b"),
          models: table("#models"), templates: table("#templates"), findings: texts("li").join(),
          labels: bar.map(slice => slice.textContent), widths: bar.map(slice => slice.offsetWidth),
          title: document.title, fetched: performance.getEntriesByType("resource").length + all("[src], link").length,
          filtered: ["910b4 DRIFTED", "vir02", "nothing"].map(text => (type(text), visible())),
        };
        type("");
        all("#problems")[0].click();
        return {...page, problems: visible(), shown: texts("#shown")};
        """,
    )

    assert page["order"] == ["train2", "edge2", "infer2", "edge1", "infer1", "train1"]
    assert page["badges"] == ["✖ 1 sick", "? 1 unreachable", "▲ 1 drifted", "✔ 3 ok"]
    assert page["marked"] == ["✖2", "▲1"]
    assert page["labels"] == ["● vir04", "vir02", "free"]
    assert [width / sum(page["widths"]) for width in page["widths"]] == pytest.approx([0.5, 0.25, 0.25], abs=0.02)
    assert page["models"] == ["310P3 2 0 4 0", "910B2 6 6 0 1", "910B4 6 0 22 0"]
    assert page["templates"][2:] == ["910B4 vir05_1c_8g 20 6 14", "910B4 vir10_3c_16g 2 1 1"]
    assert page["filtered"] == [["infer2"], ["edge1"], []]
    assert (page["problems"], page["shown"]) == (page["order"][:3], ["3 of 6 nodes"])
    assert HOSTILE in page["findings"]
    assert (page["title"], page["fetched"]) == ("Ascend fleet", 0)


def test_a_thousand_nodes_fit_on_one_map_and_can_be_searched(fleet):
    fleet.write("report/fleet.json", many(999))
    fleet.add("newest", "310p", 1)
    fleet.run("report", "--limit", "newest")
    path = fleet.folder / "report/fleet.html"

    page = evaluate(
        path,
        VISIBLE
        + """
        const tiles = all("#map a"), sick = all("#map .sick")[0];
        const page = {
          tiles: tiles.length, bottom: tiles.at(-1).getBoundingClientRect().bottom, first: visible()[0],
          sideways: document.documentElement.scrollWidth > innerWidth,
          link: [sick.title, all(sick.hash + " h3")[0].textContent],
        };
        type("npu998");
        return {...page, found: visible(), lit: all("#map a:not(.out)").map(tile => tile.title)};
        """,
    )

    assert (page["tiles"], page["first"], page["sideways"]) == (1000, "npu53", False)
    assert page["bottom"] < 600
    assert page["link"] == ["npu53: sick", "npu53"]
    assert (page["found"], page["lit"]) == (["npu998"], ["npu998: ok"])
    assert path.stat().st_size < 2_000_000
