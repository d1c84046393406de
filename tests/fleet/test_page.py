"""fleet.html in headless Chromium."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from support import modules
from support.browser import Browser
from support.fleet import Fleet
from support.samples import HOSTILE, many, mixed, render, saved_hosts, sheet

pytestmark = pytest.mark.system
COMMAND = "<img>'\"&amp;{{6*7}}"
ODD = '<b>odd & "host"'
# Whether the page scrolls sideways, and the slices and tables whose words are cut.
OVERFLOW = """[
  document.documentElement.scrollWidth > innerWidth,
  all("button, article, #totals > div").filter(each => each.scrollWidth > each.clientWidth).map(text),
]"""
# Each piece of text whose contrast with what is behind it is under WCAG's 4.5.
FAINT = """(() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const behind = each => {
    const colour = getComputedStyle(each).backgroundColor;
    return channels(colour)[3] === 0 ? behind(each.parentElement) : colour;
  };
  const light = colour => [0.2126, 0.7152, 0.0722].reduce(
    (sum, weight, index) => sum + weight * ((channels(colour)[index] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  return all("body :not(script)").filter(each => each.checkVisibility() && text(each)).filter(each => {
    const style = getComputedStyle(each), ratio = light(style.color) / light(behind(each));
    return Math.max(ratio, 1 / ratio) < 4.5 || style.opacity < 1 || style.filter !== "none";
  }).map(text);
})()"""


@pytest.fixture(scope="module")
def chromium():
    with Browser() as running:
        yield running


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
    assert chromium.evaluate("[document.title, all('img, [src], link').length]") == ["Ascend fleet", 0]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The page of a fleet with each kind of trouble, as the playbook writes it."""
    fleet = Fleet(tmp_path_factory.mktemp("page"))
    mixed(fleet)
    fleet.write("report/fleet.json", {"schema_version": 1, "hosts": {"away": saved_hosts()["train2"]}})
    fleet.add_unreachable("away", vnpu_layout="training")

    def split(name, machine, chips, parts, layout=None):
        node = fleet.add(name, machine, chips, vnpu_layout=layout or [{"split": parts}])
        assert not modules.apply(node, [{"split": parts}])["failed"]
        return node

    split("infer10", "910b4-1", 1, 2).start_workload(100, command=shlex.quote(COMMAND))
    split("dense", "910-32core", 1, 16).start_workload(103)
    split(ODD, "310p", 1, 2).start_workload(100, "untied", command="stray")
    split("both", "910b4", 3, 2, "quarters").set_chip(0, health=3)
    fleet.add("dead", "910b2", 3).set_chip(1, state="dead")
    eight = fleet.add("eight", "910b2", 8)
    eight.configure(error_texts={7: HOSTILE})
    for phy_id in range(8):
        eight.set_chip(phy_id, health=2, error_codes=[7])
    fleet.run("report", fails=True)
    return fleet.folder / "report/fleet.html"


def host(name):
    return f"article[data-host={json.dumps(name)}]"


def test_a_slice_shows_its_id_and_by_click_or_keyboard_its_memory_and_holders(browser, report):
    chip = json.loads(report.with_name("fleet.json").read_text())["hosts"]["infer1"]["facts"]["chips"][1]
    memory, (holder,) = chip["vnpus"][0]["memory_mb"], chip["holders"]
    details = (
        f"vNPU 116 on chip 1: vir05_1c_8g, 5 AI cores, {memory} MB "
        f"Held by pid {holder['pid']} (python3 serve.py) in container {holder['container']}"
    )
    browser.open(report, "#q=infer1")
    assert browser.texts(".chip:nth-of-type(2) button b") == ["●116", "117", "118", "119"]
    assert browser.texts(".details") == []

    browser.click(f"{host('infer1')} .chip:nth-of-type(2) button")
    assert browser.texts(".details") == [details]
    browser.press("Tab")
    browser.press("Enter")
    assert browser.texts(".details") == [f"vNPU 117 on chip 1: vir05_1c_8g, 5 AI cores, {memory} MB Idle and usable"]
    browser.press("Escape")
    assert browser.texts(".details") == []

    long_id = f"containerd://{holder['container']}{'0' * 52}"
    for word in ("116", str(holder["pid"]), holder["container"], holder["container"][:7], long_id):
        assert browser.filter(f"infer1 {word}") == ["infer1"]
        assert (browser.texts(".found"), browser.texts(".details")) == (["●116 vir05_1c_8g"], [details])
    assert browser.filter("stray") == [ODD]


def test_slices_are_as_wide_as_their_cores(browser, report):
    browser.open(report, "#q=edge1")
    widths = browser.evaluate(f"all({json.dumps(host('edge1') + ' button')}).slice(0, 3).map(each => each.offsetWidth)")
    assert [width / sum(widths) for width in widths] == pytest.approx([0.5, 0.25, 0.25], abs=0.02)
    assert browser.texts("button")[:3] == ["●100 vir04", "101 vir02", "free 2 cores"]


def test_usable_held_and_unavailable_are_counted_apart(browser, report):
    browser.open(report, "#q=layout:training")
    assert browser.texts("h2") == ["train2", "away", "train1"]
    assert browser.texts(".supply") == [
        "Whole chips: 1 usable, 1 held, 1 unavailable",
        "Whole chips: 0 usable, 0 held, 3 unavailable",
        "Whole chips: 1 usable, 2 held, 0 unavailable",
    ]
    assert browser.rows("#whole tbody tr") == [["910B2", "9", "2", "3", "4"]]
    browser.filter("both")
    assert browser.rows("#vnpus tbody tr") == [["910B4", "vir10_3c_16g", "6", "4", "0", "2"]]


def test_hosts_are_filtered_by_what_they_have_idle(browser, report):
    browser.open(report)
    browser.evaluate("(all('#idle')[0].value = 'idle:whole', all('#idle')[0].dispatchEvent(new Event('input')))")
    assert browser.texts("h2") == ["dead", "train2", "train1"]
    assert browser.open(report, browser.evaluate("location.hash")).texts("h2") == ["dead", "train2", "train1"]
    assert browser.open(report, "#idle=idle:vir04").texts("h2") == ["edge1"]


def test_a_holder_of_no_known_vnpu_holds_the_whole_split_chip(browser, report):
    browser.open(report).filter("stray")
    assert browser.texts(".supply") == ["vNPUs: 0 usable, 2 held, 0 unavailable"]
    browser.click(f"{host(ODD)} button:nth-child(2)")
    assert "(stray), which uses this chip through no known vNPU" in browser.texts(".details")[0]
    rows = [row for row in sheet(report.with_name("vnpus.csv")) if row["host"] == ODD]
    assert [(row["in_use"], row["state"], "(stray)" in row["holder"]) for row in rows] == [("true", "held", True)] * 2


def test_every_problem_is_counted_and_named(browser, report):
    browser.open(report)
    assert browser.texts("#badges a") == ["✖ 4 sick", "? 2 unreachable", "▲ 2 drifted", "! 1 was sick", "✔ 6 ok"]
    browser.click("#badges .drifted")
    assert browser.texts("h2") == ["both", "infer2"]
    assert browser.texts(f"{host('both')} .badge") == ["✖ sick", "▲ drifted"]

    assert browser.filter("lost") == ["dead"]
    assert browser.texts(".is-sick > b") == ["✖1"]
    assert browser.texts("li")[0].startswith("sick: chip 1: ")
    assert browser.rows("#chips tr")[1:] == [
        ["910B2", "2", "0", "2", "0", "0"],
        ["lost", "1", "0", "0", "1", "0"],
        ["All", "3", "0", "2", "1", "0"],
    ]


def test_equal_errors_are_said_once(browser, report):
    browser.open(report, "#q=eight")
    assert browser.texts("li") == [f"sick: chips 0, 1, 2, 3, 4, 5, 6, 7: health major, 0x00000007 {HOSTILE}"]


def test_each_drifted_chip_shows_what_it_has_and_should_have(browser, report):
    def named(first, count, template):
        return " ".join(f"{first + n} {template}" for n in range(count))

    assert browser.open(report, "#q=both").rows(".drift tbody tr") == [
        [str(chip), named(100 + 16 * chip, 2, "vir10_3c_16g"), named(100 + 16 * chip, 4, "vir05_1c_8g")]
        for chip in range(3)
    ]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("infer1", ["infer1"]),
        ("infer1*", ["infer1", "infer10"]),
        ("*r1*0", ["infer10"]),
        ("infer", ["infer2", "infer1", "infer10"]),
        ('"infer"', []),
        ("host:infer", []),
        ("910B4", ["both", "infer2", "infer1"]),
        ("model:910b4-1", ["infer10"]),
        ("910b4 DRIFTED", ["both", "infer2"]),
        ('"multi-bit ECC"', ["train2", "away"]),
        ("<img", ["eight", "infer10"]),
        ("(.[\\", []),
    ],
)
def test_a_full_name_matches_exactly(browser, report, typed, found):
    assert browser.open(report).filter(typed) == found
    assert browser.texts("#shown, #nothing") == [f"{len(found)} of 13 hosts"] + ["No host matches the filter."] * (
        not found
    )


def test_the_filter_lives_in_the_address(browser, report):
    def state():
        return browser.evaluate("[location.hash, all('#filter')[0].value, all('#problems')[0].checked]")

    everything = browser.open(report).texts("h2")
    browser.filter("910")
    browser.filter("910B4")
    browser.click("#problems")
    assert (state(), browser.texts("h2")) == (["#q=910B4&problems=on", "910B4", True], ["both", "infer2"])

    browser.leave_and_return()
    assert (state(), browser.texts("h2")) == (["#q=910B4&problems=on", "910B4", True], ["both", "infer2"])
    browser.back()
    assert (state(), browser.texts("h2")) == (["#q=910B4", "910B4", False], ["both", "infer2", "infer1"])
    browser.back()
    assert (state(), browser.texts("h2")) == (["", "", False], everything)


def test_an_unreachable_host_shows_its_cause_and_its_last_findings(browser, report):
    cause, last = browser.open(report, "#q=away").texts("li")
    assert re.fullmatch("unreachable: .*(Connection refused|over SSH).*", cause)
    assert last == "sick: chip 2: health major, 0x80E01801 multi-bit ECC error"


def test_an_old_entry_is_marked_and_is_not_ok(browser, tmp_path):
    hosts = {"old": saved_hosts(timedelta(days=90, hours=1))["infer1"], "new": saved_hosts()["infer1"]}
    browser.open(render(tmp_path, hosts))
    assert re.fullmatch(r"Newest entry read just now \(.*\), oldest 90 days ago \(.* UTC\)", browser.texts("#age")[0])
    assert browser.texts("#badges a") == ["! 1 old", "✔ 1 ok"]
    assert browser.texts(f"{host('old')} :is(.badge, .late), #outdated") == ["! old", "90 days ago"]
    assert browser.rows("#vnpus tfoot tr") == [["All", "24", "7", "5", "12"]]


def test_a_page_that_has_grown_old_says_so(browser, tmp_path):
    age = timedelta(days=90, hours=1)
    browser.open(render(tmp_path, saved_hosts(age), datetime.now(UTC) - age))
    assert browser.texts("#outdated")[0].startswith("This page was written 90 days ago")


def test_text_from_nodes_and_inventory_stays_text(browser, report, tmp_path):
    browser.open(report, "#q=infer10").click(f"{host('infer10')} .held")
    assert COMMAND in browser.texts(".details")[0]

    text = re.sub('910B4|vir05_1c_8g|quarters|25.5.0|"infer2"', lambda _: "@", json.dumps(saved_hosts()))
    hosts = json.loads(text.replace("@: ", '"@": ').replace("@", json.dumps(HOSTILE)[1:-1]))
    browser.open(render(tmp_path, hosts))
    assert HOSTILE in browser.texts("h2")
    assert [HOSTILE, HOSTILE, "20", "14", "6", "0"] in browser.rows("#vnpus tr")
    browser.click("#vnpus a[href*=template][href*=script]")
    assert browser.texts("h2") == [HOSTILE, "infer1"]


@pytest.mark.parametrize(
    "look",
    [{}, {"width": 360}, {"dark": True}, {"width": 718, "dark": True, "media": "print"}],
    ids=["wide", "narrow", "dark", "print"],
)
def test_it_is_readable(browser, report, look):
    browser.open(report, height=6000, **look)
    assert browser.evaluate(OVERFLOW) == [False, []]
    assert browser.evaluate(FAINT) == []
    assert browser.texts(f"{host('dense')} button") == [f"{'●' * (n == 103)}{n} vir02" for n in range(100, 116)]
    paper, adjust = browser.evaluate(
        "[getComputedStyle(document.body).backgroundColor, getComputedStyle(all('.bad')[0]).printColorAdjust]"
    )
    assert (int(re.search(r"\d+", paper)[0]) < 50, adjust) == (look == {"dark": True}, "exact")


def test_a_thousand_hosts_fit_on_one_map_and_the_filter_is_one_key_away(browser, tmp_path):
    page = render(tmp_path, many(1000))
    assert browser.open(page, width=360).evaluate("document.documentElement.scrollWidth") == 360
    browser.open(page)
    assert browser.evaluate("[all('#map a').length, all('#map')[0].getBoundingClientRect().bottom < 600]") == [
        1000,
        True,
    ]
    browser.press("Tab")
    assert browser.evaluate("document.activeElement.id") == "filter"
    for _ in range(20):
        browser.press("Tab")
    assert browser.evaluate("document.activeElement.matches('article button')")
    browser.press("/")
    assert browser.evaluate("[document.activeElement.id, document.activeElement.value]") == ["filter", ""]

    browser.click("#map [data-host=npu99]")
    assert browser.texts("h2") == ["npu99"]
    assert browser.evaluate("all('#map a:not(.out)').map(tile => tile.title)") == ["npu99: ok"]


def test_the_header_gives_both_ages_when_hosts_were_read_minutes_apart(tmp_path):
    hosts = {"a": saved_hosts()["infer1"], "b": saved_hosts(timedelta(minutes=10))["infer1"]}
    assert "Newest entry read" in render(tmp_path, hosts).read_text()
