import itertools
from collections import Counter

import pytest
import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.module_utils._planning import boards, catalog
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.cautions import cautions
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.layout import parse_layout
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.planner import plan_layout
from support.planning import MODELS, built, cores, fits, legal_layouts, node_with, plan_chip

RESOURCES = ("aicore", "aicpu", "vpc", "vdec", "jpegd", "venc", "jpege")
SMALL_CHIPS = [model for model in MODELS if model.startswith(("310P-24G", "910B"))]


def vgroups_hold(vnpus):
    """The vendor's rule for a 310P, given (template, vgroup) pairs."""
    groups = [[name for name, group in vnpus if group == each] for each in {group for _, group in vnpus}]
    shared_only_by_pairs = all(len(group) == 1 or group == ["vir01"] * 2 for group in groups)
    taken = sum(max(2, sum(cores("310P-24G", name) for name in group)) for group in groups)
    return shared_only_by_pairs and len(groups) <= 4 and taken <= 8


def can_complete(kept, missing):
    choices = itertools.product(range(4), repeat=len(missing))
    return any(vgroups_hold([*kept, *zip(missing, groups, strict=True)]) for groups in choices)


def ways_to_keep(live, target):
    """Every set of live vNPUs that the target has a use for, the largest first."""
    subsets = (kept for size in range(len(live), -1, -1) for kept in itertools.combinations(live, size))
    return (kept for kept in subsets if not Counter(vnpu.template for vnpu in kept) - Counter(target))


@pytest.mark.parametrize("model", MODELS)
def test_catalog_has_the_measured_tables(model):
    data = MODELS[model]
    for board_id in data["board_ids"] or [100]:
        board = node_with(model, board_id=board_id).chips[0].board
        assert list(board.templates) == sorted(data["templates"])
        assert board.id_slots == data["id_slots"]
        for name, cost in [*data["templates"].items(), (None, data["totals"])]:
            ours = dict(zip(RESOURCES, board.costs[name] if name else board.totals, strict=False))
            assert {key: ours[key] for key in cost} == {key: 32 if n is None else n for key, n in cost.items()}


def test_all_18_template_names_are_known_and_have_a_kubernetes_name():
    assert len(catalog.TEMPLATE_NAMES) == 18
    assert sorted(boards.KUBERNETES_SUFFIXES) == catalog.TEMPLATE_NAMES
    assert catalog.kubernetes_resource("310P", "vir04_3c_ndvpp") == "huawei.com/Ascend310P-4c.3cpu.ndvpp"
    assert catalog.kubernetes_resource("A3", "vir10_4c_16g_m") == "huawei.com/Ascend910-10c.4cpu.16g.dvpp"


@pytest.mark.parametrize("model", SMALL_CHIPS)
def test_every_pair_of_layouts_reaches_the_target_and_destroys_the_fewest(model):
    layouts = legal_layouts(model)
    for source in layouts:
        node = built(model, source, busy={101, 103})
        live = node.chips[0].vnpus
        for target in layouts:
            plan = plan_chip(node, vnpus=list(target))
            assert sorted(vnpu.template for vnpu in plan.after) == list(target)
            assert len({vnpu.id for vnpu in plan.after}) == len(target)
            assert sorted(plan.kept + plan.destroyed) == sorted(live)
            assert len(plan.kept) == len(next(ways_to_keep(live, target))), (source, target)
            if model.startswith("310P"):
                assert vgroups_hold([(vnpu.template, vnpu.vgroup) for vnpu in plan.after]), (source, target)


@pytest.mark.parametrize("groups", [(0, 1), (0, 1, 2), (0, 0, 1, 2), (0, 1, 2, 3)])
def test_on_a_fragmented_310p_the_plan_is_the_best_that_fits_or_names_what_is_in_the_way(groups):
    node = node_with("310P-24G", [("vir01", group, slot == 1) for slot, group in enumerate(groups)])
    live = node.chips[0].vnpus
    for target in legal_layouts("310P-24G"):
        ways = list(ways_to_keep(live, target))
        possible = [
            kept
            for kept in ways
            if len(kept) == len(ways[0])
            and can_complete(
                [each[1:3] for each in kept], list((Counter(target) - Counter(vir01=len(kept))).elements())
            )
        ]
        if possible:
            kept = plan_chip(node, vnpus=list(target)).kept
            assert kept in possible
            assert sum(each.in_use for each in kept) == max(sum(each.in_use for each in way) for way in possible)
        else:
            with pytest.raises(AscendError, match=r"vNPU 10\d \(vir01\) in vGroup \d.* is in the way") as caught:
                plan_chip(node, vnpus=list(target))
            assert caught.value.reason == "does_not_fit"


@pytest.mark.parametrize("model", SMALL_CHIPS)
def test_what_exceeds_a_resource_is_refused(model):
    names = sorted(MODELS[model]["templates"])
    too_much = [(*mix, name) for mix in legal_layouts(model) for name in names if not fits(model, (*mix, name))]
    for layout in too_much:
        with pytest.raises(AscendError, match=r"that needs \d+ .* and the chip has") as caught:
            plan_chip(node_with(model), vnpus=list(layout))
        assert caught.value.reason == "does_not_fit"


@pytest.mark.parametrize(
    "model, split, expected",
    [
        ("310P-24G", 2, {"vir04": 1, "vir04_3c": 1}),
        ("310P-24G", 3, {"vir02": 3}),
        ("310P-24G", 4, {"vir02": 3, "vir02_1c": 1}),
        ("310P-24G", 7, {"vir01": 7}),
        ("910-30core-32G", 2, {"vir08": 2}),
        ("910-30core-32G", 15, {"vir02": 15}),
        ("910-32core-32G", 2, {"vir16": 2}),
        ("910-32core-32G", 16, {"vir02": 16}),
        ("910B2", 4, {"vir06_1c_16g": 4}),
        ("910B4", 2, {"vir10_3c_16g": 2}),
        ("910B4", 3, {"vir05_1c_8g": 3}),
        ("A3-20core", 2, {"vir10_3c_32g": 2}),
    ],
)
def test_split_takes_the_largest_slices_and_the_most_ai_cpus(model, split, expected):
    assert Counter(vnpu.template for vnpu in plan_chip(node_with(model), split=split).created) == expected


@pytest.mark.parametrize(
    "model, kept, added",
    [
        ("310P-24G", "vir04_4c_dvpp", "vir04_3c_ndvpp"),
        ("310P-24G", "vir04_3c_ndvpp", "vir04"),
        ("910B4", "vir10_4c_16g_m", "vir10_3c_16g_nm"),
        ("910B4", "vir10_3c_16g_nm", "vir10_3c_16g"),
    ],
)
def test_split_makes_a_lopsided_template_only_beside_a_slice_that_leaves_no_other_fit(model, kept, added):
    plan = plan_chip(node_with(model, [(kept, 0, False)]), split=2)
    assert ([vnpu.template for vnpu in plan.created], plan.destroyed) == ([added], ())


@pytest.mark.parametrize("model", SMALL_CHIPS)
def test_split_keeps_every_slice_of_the_right_size_that_it_can_use(model):
    for source, split in itertools.product(legal_layouts(model), (2, 3, 4)):
        size = plan_chip(node_with(model), split=split).created[0].ai_cores
        plan = plan_chip(built(model, source), split=split)
        assert [vnpu.ai_cores for vnpu in plan.after] == [size] * split
        assert len(plan.kept) == min(split, sum(cores(model, name) == size for name in source))
        assert fits(model, [vnpu.template for vnpu in plan.after])


def test_among_equals_the_idle_are_destroyed():
    node = node_with("910-32core-32G", [("vir02", None, slot % 2) for slot in range(16)])
    assert [vnpu.id for vnpu in plan_chip(node, vnpus={"vir02": 8}).destroyed] == list(range(100, 116, 2))


def test_new_ids_are_pinned_ones_then_the_lowest_free_largest_template_first():
    plan = plan_chip(node_with("310P-24G"), vnpus=["vir01", {"template": "vir02_1c", "id": 100, "vgroup": 3}, "vir04"])
    assert [vnpu[:3] for vnpu in plan.created] == [(101, "vir04", 0), (100, "vir02_1c", 3), (102, "vir01", 1)]


def test_a_vnpu_on_an_id_that_is_pinned_for_another_makes_way():
    plan = plan_chip(node_with("310P-24G", [("vir02", 0, False)]), vnpus=["vir02", {"template": "vir04", "id": 100}])
    assert [vnpu[:2] for vnpu in plan.after] == [(100, "vir04"), (101, "vir02")]


def left_by(node, plan):
    return node._replace(chips=(node.chips[0]._replace(vnpus=tuple(plan.chips[0].after)),))


@pytest.mark.parametrize("model", SMALL_CHIPS)
def test_from_one_layout_to_any_other_and_back_gives_the_first_ids(model):
    actions = [{"vnpus": list(each)} for each in legal_layouts(model)]
    actions += [{"split": count} for count in range(2, 8 if model.startswith("310P") else 5)]
    empty, layouts = node_with(model), [parse_layout([action]) for action in actions]
    for first in layouts:
        start = left_by(empty, plan_layout(empty, first))
        wanted = {vnpu.id: vnpu for vnpu in start.chips[0].vnpus}
        for other in layouts:
            between = left_by(start, plan_layout(start, other))
            plan = plan_layout(between, first)
            back = plan.chips[0]
            assert {vnpu.id: vnpu.ai_cores for vnpu in back.after} == {key: v.ai_cores for key, v in wanted.items()}
            renamed = [vnpu for vnpu in back.after if vnpu.template != wanted[vnpu.id].template]
            if renamed:
                # Only `split` is content with another template, and then promise 2 keeps the vNPU.
                assert first[0].split and any(vnpu in back.kept for vnpu in renamed), (first, other)
                warnings = " ".join(cautions(between, plan))
                assert not back.changes or all(f"vNPU {v.id} is a {v.template}," in warnings for v in renamed)


def test_a_busy_vnpu_keeps_its_id_and_the_plan_warns_of_each_id_that_differs():
    node = node_with("310P-24G", [("vir02", 0, True), ("vir02", 1, False)])
    plan = plan_layout(node, parse_layout([{"vnpus": ["vir04", "vir02"]}]))
    assert [vnpu[:2] for vnpu in plan.chips[0].after] == [(100, "vir02"), (101, "vir04")]
    assert "vNPU 100 is a vir02, not a vir04; vNPU 101 is a vir04, not a vir02." in cautions(node, plan)[0]


ALIASES = "[&a0 [x]" + "".join(f", &a{n + 1} [{', '.join([f'*a{n}'] * 30)}]" for n in range(6)) + "]"


@pytest.mark.parametrize(
    "layout, limit",
    [
        (yaml.safe_load("&a [*a]"), "8 levels"),
        (yaml.safe_load("- &a {vnpus: *a}"), "8 levels"),
        (yaml.safe_load("- chips: " + "[" * 7 + "0" + "]" * 7), "8 levels"),
        (yaml.safe_load(ALIASES), "1,000,000 characters"),
        ([{"model": "x" * 1_000_001, "split": 1}], "1,000,000 characters"),
        ([{"split": 10**5000}], "far too large"),
    ],
    ids=["a list in itself", "a rule in itself", "deep", "aliases", "long text", "huge number"],
)
def test_a_layout_past_a_limit_is_refused_at_once(layout, limit):
    with pytest.raises(AscendError, match=limit) as caught:
        parse_layout(layout)
    assert caught.value.reason == "invalid_layout"
