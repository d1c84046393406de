"""What people type gives the same rules as a clean layout or an error of ours, never a traceback."""

import contextlib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.module_utils._planning import boot_text
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.catalog import TEMPLATE_NAMES
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import ACTIONS, SELECTORS, parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import BootLine
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.layouts import resolve
from support.planning import node_with


def rules(text):
    return parse_layout(resolve(yaml.safe_load(f"- {text}"), None)[1])


@pytest.mark.parametrize(
    "typed, clean",
    [
        ('{Family: " ascend 310p ", Split: "2"}', "{family: 310P, split: 2}"),
        ("{family: 910, split: 2}", '{family: "910", split: 2}'),
        ("{family: 910_93, split: 2}", "{family: A3, split: 2}"),
        ("{model: 910_9382, split: 2}", "{model: Ascend910_9382, split: 2}"),
        ('{vnpus: {" VIR04": "2"}}', "{vnpus: [vir04, vir04]}"),
        ("{vnpus: [{template: vir01, count: 2}]}", "{vnpus: {vir01: 2}}"),
        ("{vnpus: {}}", "{split: 1}"),
        ("{vnpus: []}", "{split: 1}"),
        ('{chips: "0 - 2, 6", split: 1}', "{chips: [0, 1, 2, 6], split: 1}"),
        ("{chips: [0-2, '6'], split: 1}", "{chips: [0, 1, 2, 6], split: 1}"),
        ("{chips: ALL, split: 1}", "{split: 1}"),
        ('{pci: "C1:00.0", split: 1}', '{pci: ["0000:c1:00.0"], split: 1}'),
        ('{ignore: "yes"}', "{ignore: true}"),
        ("{ignore: false, split: 2}", "{split: 2}"),
    ],
)
def test_names_are_read_as_people_type_them(typed, clean):
    assert rules(typed) == rules(clean)


@pytest.mark.parametrize(
    "text, message",
    [
        ("{pci: 0000:01:00.0, split: 1}", "number 60.0; quote the value"),
        ("{chips: 0-3,6, split: 1}", "unknown key '6'.*quote the value"),
        ("{driver: 25.10, split: 1}", "quote the value"),
        ("{split:2}", "put a space after the colon"),
        ("vnpus:", "vnpus is empty"),
        ("{chips: , split: 1}", "chips is empty"),
        ("{chips: [], split: 1}", "chips is empty"),
        ('{model: " ", split: 1}', "model is empty"),
        ("{vnpus: {vir04: }}", "count is empty"),
        ("{vnpus: [~]}", "template is empty"),
        ("{vnpus: vir04}", "or a list of templates"),
        ("{vnpus: {vir04: 1, VIR04: 1}}", "twice"),
        ("{famly: 310P, split: 1}", "unknown key 'famly'; the keys are chips, pci"),
        ("{family: 910B4, split: 1}", "unknown family .*310, 310B, 310P, 910, 910B, A3, 950"),
        ("{vnpus: [vir05]}", "unknown template 'vir05'; the templates are vir01, vir02"),
        ("{chips: 0}", "exactly one of"),
        ("{ignore: false}", "exactly one of"),
        ("{split: 2, vnpus: []}", "it has vnpus and split"),
        ("{split: true}", "whole number"),
        ("{split: 0}", "from 1 to 16"),
        ("{split: 2.5}", "whole number"),
        ("{chips: 3-1, split: 1}", "end of the range"),
        ("{chips: -1, split: 1}", "physical ids"),
        ("{chips: 0-99999999, split: 1}", "to 1023"),
        ("{vnpus: {vir02: 9, vir04: 8}}", "limit of 16"),
        ("{vnpus: [{template: vir01, id: 100}, {template: vir02, id: 100}]}", "id 100 is used twice"),
        ("{vnpus: [{template: vir01, id: 100, count: 2}]}", "id 100 is used twice"),
        ("{vnpus: [{template: vir01, id: 65535}]}", "id must be"),
        ("{vnpus: [{template: vir01, vgroup: 4}]}", "from 0 to 3"),
        ("split", "a rule is a mapping"),
    ],
)
def test_errors_name_the_rule_and_the_cause(text, message):
    with pytest.raises(AscendError, match=f"^Rule 1: .*{message}") as caught:
        rules(text)
    assert caught.value.reason == "invalid_layout"


def test_too_many_rules_are_refused():
    assert len(parse_layout([{"split": 1}] * 1024)) == 1024
    with pytest.raises(AscendError, match="the limit is 1024"):
        parse_layout([{"split": 1}] * 1025)


def test_layouts_are_found_by_name_and_in_text():
    layouts = {"Inference": [{"split": 2}], 2027: "[{split: 4}]"}
    assert resolve(" inference", layouts) == ("Inference", [{"split": 2}])
    assert resolve(2027, layouts) == ("2027", [{"split": 4}])
    assert resolve(*yaml.safe_load("[2027-01-31, {2027-01-31: []}]")) == ("2027-01-31", [])
    assert resolve('[{"ignore": true}]', None) == ("(inline)", [{"ignore": True}])
    with pytest.raises(AscendError, match="Unknown layout 'infer'; vnpu_layouts has 2027, Inference"):
        resolve("infer", layouts)


KEYS = st.sampled_from([*SELECTORS, *ACTIONS, "template", "id", "vgroup", "count", "vir01", "vir04"])
SCALARS = st.one_of(
    st.sampled_from([None, True, "all", "310P", "0-3", "0000:01:00.0", "*", "[", "²", *TEMPLATE_NAMES]),
    st.integers(-1, 8),
    st.integers(98, 120),
    st.integers(),
    st.floats(),
    st.text(max_size=6),
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))


@settings(max_examples=600)
@given(VALUES | st.lists(st.dictionaries(KEYS | st.text(max_size=3) | st.integers(), VALUES, max_size=3), max_size=3))
def test_any_layout_gives_a_plan_or_our_own_error(layout):
    try:
        plan = plan_layout(node_with("310P-24G", [("vir01", 0, False)]), parse_layout(resolve(layout, {})[1]))
    except AscendError as error:
        assert error.reason in ("invalid_layout", "does_not_fit")
    else:
        assert [each.chip.phy_id for each in plan.chips] == [0]


LINES = st.builds(
    BootLine, st.integers(0, 15), st.integers(100, 355), st.sampled_from(TEMPLATE_NAMES), st.none() | st.integers(0, 3)
)
PIECES = st.one_of(
    LINES.map(lambda line: boot_text.command(line, 8, 0)),
    st.sampled_from([boot_text.START, boot_text.END, "vnpu_config_recover:enable", "# note", "", "\r"]),
    st.text(max_size=8),
)


@settings(max_examples=400)
@given(st.lists(PIECES, max_size=4), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_any_boot_file_gives_our_own_error_or_lines_that_survive_a_rewrite(pieces, framed, newline):
    if framed:
        pieces = ["vnpu_config_recover:disable", boot_text.START, *pieces, boot_text.END]
    with contextlib.suppress(AscendError):
        parsed = boot_text.parse(newline.join(pieces).encode())
        assert boot_text.parse(parsed.encode()) == parsed._replace(well_formed=True, replayed=True)
