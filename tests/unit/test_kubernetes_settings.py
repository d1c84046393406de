import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.drain_options import DrainOptions
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.settings import ClusterSettings, Evict


def read(**options):
    return ClusterSettings.from_options({"name": "npu1", **options})


def test_options_are_read_as_users_type_them():
    assert read(kubectl=None, drain_args="", whole_resource="", timeout="600") == ClusterSettings("npu1")
    assert read(kubectl="k3s kubectl --context 'a b'").kubectl == ("k3s", "kubectl", "--context", "a b")
    assert (read(name=7).name, read(evict="node").evict) == ("7", Evict.NODE)
    for names in ("a.b/c, d.e/F-1", "a.b/c,d.e/F-1", ["a.b/c", "d.e/F-1", "a.b/c"]):
        assert read(whole_resource=names).whole_resource == ("a.b/c", "d.e/F-1")


def test_drain_arguments_are_read_as_kubectl_reads_them():
    wanted = DrainOptions(force=True, grace_period=30, timeout=90, pod_selector="app!=a b")
    assert read(drain_args="--force --grace-period=30 --timeout 1m30s --pod-selector='app!=a b'").drain == wanted
    listed = [
        "--force=True",
        "--grace-period",
        30,
        "--timeout=1.5m",
        "--pod-selector",
        "app!=a b",
        "--ignore-daemonsets",
    ]
    assert read(drain_args=listed).drain == wanted
    assert read(drain_args="--force --force=false --grace-period -1").drain == DrainOptions()
    assert [read(drain_args=f"--timeout={text}").eviction_seconds for text in ("2h", "0", "0s")] == [7200, 600, 600]


@pytest.mark.parametrize(
    ("field", "variable", "values"),
    [
        ("kubectl", "rollout_kubectl", ["", [], "kubectl 'open", {"a": 1}, [["kubectl"]]]),
        ("evict", "rollout_evict", ["none", "all", "", True, ["node"]]),
        ("timeout", "rollout_wait_seconds", ["10m", -1, True, "", 1e30, 10**8]),
        ("plugin_namespace", "rollout_plugin_namespace", ["", "--all", ["a"]]),
        ("plugin_selector", "rollout_plugin_selector", ["", " ", ",", {"name": "plugin"}]),
        ("whole_resource", "rollout_whole_resource", ["Ascend910", {"a.b/c": 1}, True]),
        ("name", "rollout_node_name", ["--all", "a; b", "NPU1", "", None]),
        (
            "drain_args",
            "rollout_drain_args",
            ["--dry-run=client", "-l a=b", "--context=b", "npu2", "--forc", "--force no"],
        ),
        ("drain_args", "rollout_drain_args", ["--force=yes", "--grace-period", "--grace-period=1m", "--timeout=60"]),
        ("drain_args", "rollout_drain_args", ["--ignore-daemonsets=false", ["--force --grace-period=1"], {"force": 1}]),
    ],
)
def test_a_bad_value_names_its_variable(field, variable, values):
    for value in values:
        with pytest.raises(AscendError, match=variable) as caught:
            read(**{field: value})
        assert caught.value.reason == ("kubernetes" if field == "name" else "invalid_option")
