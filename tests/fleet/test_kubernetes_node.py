"""The steps of one node, and the questions to a cluster, against a real kube-apiserver."""

import json
import re
import subprocess
import threading
from dataclasses import replace

import pytest
import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.modules import kubernetes_node
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.clusters import Clusters
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.kubectl import Kubectl
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.node import KubernetesNode
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.pods import Eviction, list_pods
from ansible_collections.npufleet.ascend.plugins.plugin_utils._kubernetes.settings import ClusterSettings, Evict
from support import modules
from support.cluster import HALF, HALVES, PODS, QUARTER, QUARTERS
from support.fleet import REPOSITORY

pytestmark = pytest.mark.system
LAYOUT = [{"split": 4}]


@pytest.fixture
def settings(cluster):
    defaults = {"name": "npu1", "kubectl": cluster.kubectl, "timeout": 30}
    return lambda **options: ClusterSettings.from_options({**defaults, **options})


def cordoned(settings):
    KubernetesNode(settings).cordon()
    return KubernetesNode(settings)


def plan(node):
    return modules.apply(node, LAYOUT, check=True)


def test_a_budget_holds_and_the_eviction_is_tried_again(cluster, settings):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "guarded", protected=True)

    with pytest.raises(AscendError, match=r"After 1 s.*default/guarded.*disruption budget"):
        cordoned(settings(drain_args="--timeout=1s")).evict(plan(node))
    assert cluster.pods() == {"guarded"}

    planned = plan(node)
    threading.Timer(2, cluster.allow_disruptions, ["guarded", 1]).start()
    assert cordoned(settings(drain_args="--grace-period 7")).evict(planned) == ["default/guarded"]
    assert cluster.grace_periods == {"guarded": 7}


def test_a_refusal_comes_before_any_eviction_and_the_options_lift_it(cluster, settings):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "a", protected=True)
    cluster.run_pod("npu1", 101, "bare", owner=None)
    cluster.run_pod("npu1", name="web", owner=None)
    planned = plan(node)

    for arguments, cause in (("", "--force"), ("--force --pod-selector=app!=bare", "default/bare is in the way")):
        with pytest.raises(AscendError, match=cause) as caught:
            cordoned(settings(drain_args=arguments)).evict(planned)
        assert str(Clusters().refusal(settings(drain_args=arguments), planned, ())) == str(caught.value)
    assert KubernetesNode(replace(settings(), evict=Evict.NONE)).evict(planned) == []
    assert cluster.pods() == {"a", "bare", "web"}

    forced = settings(drain_args="--force --disable-eviction --grace-period=3 --pod-selector=app!=web")
    assert cordoned(forced).evict(planned) == ["default/a", "default/bare"]
    assert (cluster.pods(), cluster.grace_periods) == ({"web"}, {"a": 3, "bare": 3})


@pytest.mark.parametrize("arguments", ["", "--disable-eviction"])
def test_a_namesake_is_neither_evicted_nor_waited_for(cluster, settings, arguments):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "db-0")
    cluster.stateful.add("db-0")
    listed = list_pods(Kubectl(cluster.kubectl), namespace="default")

    assert cordoned(settings(drain_args=arguments)).evict(plan(node)) == ["default/db-0"]
    late = Eviction(Kubectl(cluster.kubectl), settings(drain_args=arguments))
    late.run(listed)
    assert (late.evicted, cluster.evicted, cluster.pods()) == ([], ["db-0"], {"db-0"})


def test_a_pod_that_ends_after_the_reading_is_not_taken_for_a_holder_outside_kubernetes(cluster, settings):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "job")
    cluster.run_pod("npu1", 101, "model")
    steps = cordoned(settings())
    containers, planned = steps.containers(), plan(node)
    cluster.api("DELETE", f"{PODS.format('default')}/job", {"gracePeriodSeconds": 0})

    with pytest.raises(AscendError, match="That is no pod"):
        steps.evict(planned)
    assert steps.evict(planned, containers) == ["default/model"]


def test_a_node_that_was_given_back_after_the_reading_is_not_drained(cluster, settings):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1")
    steps, planned = cordoned(settings(evict="node")), plan(node)
    KubernetesNode(settings()).release()

    with pytest.raises(AscendError, match="given back"):
        steps.evict(planned)
    assert (cluster.pods(), cluster.cordoned()) == ({"npu1"}, set())


def test_a_pod_that_is_stopping_is_waited_for(cluster, settings):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", name="slow", asks=HALF)
    cluster.stuck.add("slow")
    cluster.api("DELETE", f"{PODS.format('default')}/slow", {"gracePeriodSeconds": 1})
    steps = cordoned(settings(timeout=1))

    with pytest.raises(AscendError, match=r"default/slow\. They have not stopped"):
        steps.evict(plan(node))
    assert not steps.changed
    assert cordoned(settings(drain_args="--skip-wait-for-delete-timeout=1")).evict(plan(node)) == []


def test_counts_that_look_right_do_not_end_the_wait_before_the_plugin_has_restarted(cluster, settings):
    applied = modules.apply(cluster.add("npu1", *QUARTERS), LAYOUT)
    cluster.stuck.add("npu1")
    with pytest.raises(AscendError, match="its old pod has not stopped"):
        KubernetesNode(settings(timeout=1)).refresh(applied)

    cluster.plugins["npu1"].broken = True
    cluster.stuck.clear()
    with pytest.raises(AscendError, match="no ready pod"):
        KubernetesNode(settings(timeout=1)).refresh(applied)


def test_a_cluster_is_asked_once_for_all_its_hosts(cluster, settings, tmp_path):
    log, names = tmp_path / "log", ["npu1", "npu2", "npu3"]
    logged = ["sh", "-c", 'echo "$4" >> "$0"; exec "$@"', str(log), *cluster.kubectl]
    clusters = Clusters()
    plans = {name: plan(cluster.add(name, *HALVES, cordoned=name == "npu2")) for name in names}
    cluster.run_pod("npu1", name="web")
    cluster.run_pod("npu3", name="crashing", asks=HALF)
    KubernetesNode(settings(name="npu3")).claim()

    def answers(name, **options):
        one = settings(name=name, kubectl=logged, **options)
        return (
            clusters.obstacle(one),
            clusters.is_cordoned(one),
            clusters.is_unfinished(one),
            clusters.pods_in_the_way(one, plans[name]),
        )

    assert list(map(answers, names)) == [
        (None, False, False, []),
        (None, True, False, []),
        (None, False, True, ["default/crashing"]),
    ]
    assert answers("npu1", evict="node")[3] == ["default/web"]
    assert log.read_text().split().count("get") == len(["nodes", "the plugin's pods", "all pods"])
    assert (
        clusters.identity(settings(kubectl=logged))
        == clusters.identity(settings())
        != clusters.identity(settings(name="npu2"))
    )

    cluster.run_pod("npu1", name="by-hand", owner=None)
    bare = settings(plugin_namespace="default", plugin_selector="app=by-hand")
    assert "would not restart it" in clusters.obstacle(bare)
    for _host in names:
        with pytest.raises(AscendError, match="kubectl get failed"):
            clusters.obstacle(settings(kubectl=[*logged[:4], "false", "", ""]))
    assert log.read_text().split().count("get") == 4


def test_a_long_list_comes_in_pages(cluster, monkeypatch):
    cluster.add("npu1")
    names = [f"web-{number}" for number in range(4)]
    for name in names:
        cluster.run_pod("npu1", name=name)
    monkeypatch.setattr(f"{Kubectl.__module__}.PAGE_SIZE", 2)
    assert [pod.name for pod in list_pods(Kubectl(cluster.kubectl))] == [*names, "npu1"]


# A kubectl from before 1.34, which sends --raw to the server's address without its path.
OLD_KUBECTL = """
case "$*" in
    *" version "*) echo '{"clientVersion": {"gitVersion": "v1.28.3+k3s1"}}' ;;
    *--raw*) exec "$@" --server="$0" ;;
    *) exec "$@" ;;
esac
"""


@pytest.mark.parametrize("old", [False, True])
def test_a_cluster_behind_a_path_is_reached_by_any_kubectl(fleet, cluster, settings, old):
    node = cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100)
    command = [*cluster.kubectl, "proxy", "--address=127.0.0.1", "--port=0", "--api-prefix=/clusters/one/"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            address = f"http://{proxy.stdout.readline().split()[-1]}"
            config = json.loads(cluster.api.kubeconfig.read_text())
            config["clusters"][0]["cluster"] = {"server": f"{address}/clusters/one"}
            kubectl = [*cluster.kubectl, f"--kubeconfig={fleet.write('kubeconfig', config)}"]
            kubectl = ["sh", "-c", OLD_KUBECTL, address, *kubectl] if old else kubectl
            assert cordoned(settings(kubectl=kubectl)).evict(plan(node)) == ["default/npu1"]
        finally:
            proxy.kill()


def play(fleet, tasks):
    defaults = {"group/npufleet.ascend.all": {"root": "{{ ascend_root }}"}}
    fleet.write("play.yml", [{"hosts": "ascend", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}])
    return fleet.run("play.yml")


def test_the_action_says_changed_only_when_it_changes_something(fleet, cluster):
    cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", name="web")

    def step(name, check=False, **options):
        return {"npufleet.ascend.kubernetes_node": {"name": "npu1", "step": name, **options}, "check_mode": check}

    steps = ("claim", "cordon", "drain", "release")
    tasks = [step(name, check) for name in steps for check in (True, False, True, False)]
    bad = [
        step("drain", evict="affected"),
        step("drain", drain_args="--dry-run=client"),
        step("drain", planned={"failed": True, "reason": "does_not_fit", "chips": [], "workloads": []}),
        step("drain", planned={"skipped": True}),
        step("refresh", applied={"failed": True, "chips": [], "vnpus": []}),
    ]
    output = play(fleet, [*tasks, *({**task, "ignore_errors": True} for task in bad)])

    assert re.findall(r"^(ok|changed): ", output, re.MULTILINE) == ["changed", "changed", "ok", "ok"] * len(steps)
    assert output.count('"reason": "invalid_option"') == len(bad)
    assert (cluster.evicted, cluster.cordoned(), cluster.marks()) == (["web"], set(), {})


def test_the_examples_run_with_the_documented_permissions_alone(fleet, cluster):
    cluster.add("npu1", *HALVES)
    cluster.run_pod("npu1", 100, "model")
    cluster.run_pod("npu1", name="web")
    page = (REPOSITORY / "docs/kubernetes.md").read_text()
    roles = fleet.write("rbac.yml", re.search(r"```yaml\n(# rbac.*?)```", page, re.DOTALL)[1])
    Kubectl(cluster.kubectl).run("apply", f"--filename={roles}")
    config = json.loads(cluster.api.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = "ansible"
    fleet.env["KUBECONFIG"] = str(fleet.write("kubeconfig", config))

    play(fleet, yaml.safe_load(kubernetes_node.EXAMPLES))

    assert (cluster.evicted, cluster.offered("npu1")) == (["model", "web"], {QUARTER: 4})
    assert (cluster.cordoned(), cluster.marks()) == (set(), {})
