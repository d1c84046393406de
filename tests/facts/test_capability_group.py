import fcntl

import pytest

from support.modules import facts, four_ways, refused, run

MODULE = "capability_group"
CREATE, DELETE = "dcmi_create_capability_group", "dcmi_delete_capability_group"


@pytest.fixture(params=[False, True], ids=["remainder as a number", "remainder as 255"])
def either_node(request, make_node):
    return make_node("310p", remainder_reads_255=request.param)


@pytest.fixture
def node(make_node):
    return make_node("310p")


def put(node, *cores):
    for group_id, count in enumerate(cores):
        result = run(MODULE, node, chip=0, id=group_id, ai_cores=count)
        assert not result["failed"], result


def cores(node):
    return [group["ai_cores"] for group in node.capability_groups(0)]


def test_create_replace_and_delete(make_node):
    node = make_node("310p-sparse")
    for wanted in (
        {"ai_cores": 2, "default": False},
        {"ai_cores": 8, "default": False},
        {"ai_cores": 8, "default": True},
    ):
        result = four_ways(MODULE, node, chip=12, id=3, **wanted)
        assert result["groups"] == node.capability_groups(12) == [{"id": 3, **wanted}]
    assert four_ways(MODULE, node, chip=12, id=3, state="absent")["groups"] == []
    assert node.capability_groups(12) == node.capability_groups(2) == []


@pytest.mark.parametrize("others", [(), (2,), (4,), (8,), (2, "remainder"), (4, "remainder"), (1, 2, 2)])
def test_a_remainder_is_idempotent(either_node, others):
    put(either_node, *others)
    four_ways(MODULE, either_node, chip=0, id=3, ai_cores=" Remainder", default=True)
    assert cores(either_node) == [*others, "remainder"]
    for group_id, count in enumerate(others):
        assert not run(MODULE, either_node, chip=0, id=group_id, ai_cores=count)["changed"]


def test_a_fixed_group_becomes_a_remainder_and_back(either_node):
    put(either_node, 4, 1)
    four_ways(MODULE, either_node, chip=0, id=1, ai_cores="remainder")
    assert cores(either_node) == [4, "remainder"]
    four_ways(MODULE, either_node, chip=0, id=1, ai_cores=1)
    assert cores(either_node) == [4, 1]


def test_a_fixed_group_does_not_pass_for_a_remainder_that_reads_back_as_255(make_node):
    node = make_node("310p", remainder_reads_255=True)
    put(node, 4, 4, "remainder")
    four_ways(MODULE, node, chip=0, id=1, ai_cores="remainder")
    assert cores(node) == [4, "remainder", "remainder"]


@pytest.mark.parametrize("count", [1, 3])
def test_a_group_is_resized_beside_two_remainders(either_node, count):
    put(either_node, 2, "remainder", "remainder")
    four_ways(MODULE, either_node, chip=0, id=0, ai_cores=count)
    assert cores(either_node) == [count, "remainder", "remainder"]


def test_the_sum_of_cores_is_checked_before_the_old_group_goes(node):
    put(node, 5, 2)
    assert "take 5" in refused("does_not_fit", MODULE, node, chip=0, id=1, ai_cores=4)["msg"]


def test_a_second_default_is_refused(node):
    run(MODULE, node, chip=0, id=0, ai_cores=2, default=True)
    assert "Group 0" in refused("invalid_layout", MODULE, node, chip=0, id=1, ai_cores=2, default=True)["msg"]


@pytest.mark.parametrize("count", [9, -1, 255, 2.5, True, "rest", "", [2]])
def test_a_bad_core_count_is_refused(node, count):
    assert "ai_cores" in refused("invalid_layout", MODULE, node, chip=0, id=0, ai_cores=count)["msg"]


@pytest.mark.parametrize("machine", ["300i-duo", "310", "910-32core", "910b4", "a3", "950"])
def test_other_boards_are_unsupported(make_node, machine):
    result = refused("unsupported", MODULE, make_node(machine, chips=2), chip=0, id=0, ai_cores=2)
    assert "single-chip 310P" in result["msg"]


def test_an_absent_chip_and_a_caller_that_is_not_root_are_refused(node, make_node):
    assert "chip 7" in refused("invalid_layout", MODULE, node, chip=7, id=0, ai_cores=2)["msg"]
    refused("invalid_layout", MODULE, make_node("no-npu"), chip=0, id=0, ai_cores=2)
    node.configure(caller="user")
    refused("permission", MODULE, node, chip=0, id=0, ai_cores=2)


@pytest.mark.parametrize("kind", ["container", "host", "untied"])
def test_a_chip_in_use_is_refused_unless_overridden(node, kind):
    put(node, 2)
    pid = node.start_workload(0, kind)
    assert not run(MODULE, node, chip=0, id=0, ai_cores=2)["failed"]
    for change in ({"ai_cores": 3}, {"state": "absent"}):
        assert [holder["pid"] for holder in refused("in_use", MODULE, node, chip=0, id=0, **change)["holders"]] == [pid]
    four_ways(MODULE, node, chip=1, id=0, ai_cores=3)
    four_ways(MODULE, node, chip=0, id=0, ai_cores=3, override=["in_use"])


def test_it_waits_for_the_nodes_lock(node):
    with (node.root / "run/npufleet-ascend.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refused("timeout", MODULE, node, chip=0, id=0, ai_cores=2, timeout=0.1)


@pytest.mark.parametrize("function", [CREATE, DELETE])
@pytest.mark.parametrize("mode", ["error", "lie", "crash"])
def test_a_failed_replacement_puts_the_old_group_back(node, function, mode):
    put(node, 2)
    node.set_fault(function, mode, nth=1)
    result = run(MODULE, node, chip=0, id=0, ai_cores=4)
    assert (result["reason"], result["changed"], result["rolled_back"]) == ("driver_error", False, True)
    assert result["groups"] == node.capability_groups(0) == [{"id": 0, "ai_cores": 2, "default": False}]


def test_a_shared_remainder_is_put_back_as_one(either_node):
    put(either_node, 2, "remainder", "remainder")
    either_node.set_fault(CREATE, "error", nth=1)
    assert run(MODULE, either_node, chip=0, id=1, ai_cores=1)["rolled_back"]
    assert cores(either_node) == [2, "remainder", "remainder"]


def test_a_group_that_cannot_be_put_back_is_named(node):
    put(node, 2)
    node.set_fault(CREATE, "error")
    result = run(MODULE, node, chip=0, id=0, ai_cores=4)
    assert (result["changed"], result["rolled_back"], cores(node)) == (True, False, [])
    assert "may no longer be 2 AI cores" in result["msg"]


def test_no_call_follows_one_that_hangs(node):
    node.set_fault(CREATE, "hang")
    result = run(MODULE, node, chip=0, id=0, ai_cores=4, timeout=1.5)
    assert (result["reason"], result["changed"], result["rolled_back"], result["groups"]) == (
        "timeout",
        True,
        False,
        None,
    )
    assert node.calls()[-1]["function"] == CREATE


def test_the_diff_and_the_warning_about_vnpus(node):
    node.create_vnpu(0, "vir01")
    result = run(MODULE, node, chip=0, id=1, ai_cores="2", default=True, check=True, diff=True)
    name = "capability group 1 of chip 0"
    assert result["diff"] == {"before": f"{name}: absent\n", "after": f"{name}: 2 AI cores, default\n"}
    assert "has vNPUs" in result["warnings"][0]


@pytest.mark.parametrize(("as_255", "shown"), [(False, 6), (True, "remainder")])
def test_facts_show_groups_and_their_usage(make_node, as_255, shown):
    node = make_node("310p", remainder_reads_255=as_255, util_ai_core=37)
    put(node, 2, "remainder")
    assert facts(node)["chips"][0]["capability_groups"] == [
        {"id": 0, "ai_cores": 2, "default": False, "usage_percent": 37},
        {"id": 1, "ai_cores": shown, "default": False, "usage_percent": 37},
    ]


def test_a_chip_whose_vnpus_cannot_be_read_is_refused(node):
    node.set_fault("dcmi_get_device_info", "error", code=-8010)
    refused("chip_unavailable", MODULE, node, chip=0, id=0, ai_cores=2)
