"""Measures what docs/performance.md states, and prints it as that page's table. See `make bench ARGS=--help`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(REPOSITORY / folder) for folder in ("tests", "native/simulator", ".cache/collections")]

import ansible_mitogen  # noqa: E402
from benchmarks import capacity, containers, evictions, report  # noqa: E402
from benchmarks.timing import QUARTER, ROOT, TimedFleet, alternate, timed  # noqa: E402

from npusim import Node  # noqa: E402
from support import modules, planning  # noqa: E402

MITOGEN = {
    "ANSIBLE_STRATEGY": "mitogen_linear",
    "ANSIBLE_STRATEGY_PLUGINS": str(Path(ansible_mitogen.__file__).parent / "plugins/strategy"),
}


class Benchmarks:
    """Each public method yields rows of work, ratio and the figures behind it."""

    def __init__(self, scratch, smoke):
        self.scratch, self.smoke = scratch, smoke
        self.rounds, self.scale = (1, 0.05) if smoke else (3, 1)

    def _count(self, full):
        return max(1, round(full * self.scale))

    def _sizes(self):
        """Nodes and rounds. A larger fleet evens its own noise out."""
        return [(1, 1)] if self.smoke else [(20, self.rounds), (100, 1)]

    def _against_ping(self, times, where):
        ping = times.pop("ping.yml")
        for name, seconds in times.items():
            yield f"{name}, {where}", seconds / ping, f"{seconds:.2f} s, ping {ping:.2f} s"

    def converged(self):
        for size, rounds in self._sizes():
            fleet = TimedFleet(self.scratch, size).fill()
            # A ping beside each playbook, since a machine's speed drifts over minutes.
            for name in ("apply", "audit", "report", "export", "plan", "rollout"):
                yield from self._against_ping(fleet.medians(rounds, name), f"converged, {size} local nodes")

    def ssh(self):
        for size, rounds in self._sizes():
            fleet = TimedFleet(self.scratch, 0)
            tool, hosts = [sys.executable, REPOSITORY / "tools/ssh_fleet.py"], fleet.folder / "hosts"
            subprocess.run([*tool, "start", hosts, str(size)], check=True)
            try:
                group = json.loads((hosts / "inventory.json").read_text())["ascend"]
                fleet.host_vars = group["hosts"]
                fleet.vars.update(group["vars"], ansible_connection="ssh", ansible_become=True)
                for state in hosts.glob("*/.npusim"):
                    Node(state.parent).configure(init_starts_programs=True)
                fleet.seconds("prepare")
                fleet.seconds("apply")
                yield from self._against_ping(
                    fleet.medians(rounds, "apply", "report"), f"converged, {size} nodes over SSH"
                )
                # The nodes' work is sshd's here, so a run's own CPU time is the controller's.
                cpu = fleet.cpu_seconds
                for name in ("apply", "report"):
                    figures = f"{cpu[name] / size * 1000:.0f} ms a host"
                    yield (
                        f"{name}, the controller's CPU time over ping's, {size} nodes",
                        cpu[name] / cpu["ping.yml"],
                        figures,
                    )
            finally:
                subprocess.run([*tool, "stop", hosts], check=True)

    def first_run(self):
        size = self._count(20)
        fleet = TimedFleet(self.scratch, size)
        tool = f"{ROOT}/usr/local/sbin/npu-smi"
        cards = [chip["card_id"] for chip in fleet.nodes["npu0"].chips()][: self._count(8)]
        fleet.play(
            "loop.yml",
            {"command": tool + " info -t info-vnpu -i {{ item }} -c 0", "loop": cards},
            {"command": tool + " set -t create-vnpu -i {{ item }} -c 0 -f " + QUARTER, "loop": cards * 4},
        )

        def from_whole(playbook):
            fleet.empty()
            return fleet.seconds(playbook)

        times = alternate(self.rounds, {name: lambda name=name: from_whole(name) for name in ("ping.yml", "apply")})
        loop = from_whole("loop.yml")
        yield from self._against_ping(dict(times), f"first run, {size} local nodes")
        yield "the command loop over that first run", loop / times["apply"], f"{loop:.1f} s, one run"

    def rollout(self):
        for size, rounds in self._sizes():
            fleet = TimedFleet(self.scratch, size)
            runs = {
                "ping.yml": lambda fleet=fleet: fleet.seconds("ping.yml"),
                "rollout": lambda fleet=fleet: fleet.fill(2).seconds("rollout"),
            }
            yield from self._against_ping(alternate(rounds, runs), f"every host changes, {size} local nodes")

    def facts(self):
        size = self._count(20)
        fleet = TimedFleet(self.scratch, size).fill()
        for name, subsets in (("default facts.yml", ["min", "cann"]), ("all facts.yml", ["all"])):
            fleet.play(name, {"npufleet.ascend.npu_facts": {"root": "{{ ascend_root }}", "gather_subset": subsets}})
        times = fleet.medians(self.rounds, "default facts.yml", "all facts.yml")
        yield from self._against_ping(times, f"8 chips, {size} local nodes")
        fleet.nodes["npu0"].clear_calls()
        modules.facts(fleet.nodes["npu0"], gather_subset="all")
        yield (
            "inits for all facts",
            sum(call["function"].endswith("_init") for call in fleet.nodes["npu0"].calls()),
            "a count",
        )

    def large(self):
        per_node = []
        for size in (2, 4) if self.smoke else (100, 1000):
            fleet = TimedFleet(self.scratch, size).fill()
            fleet.seconds("report")  # so that the one which counts has a fleet.json to merge into
            times = fleet.medians(1, "apply", "report")
            per_node.append({name: seconds / size for name, seconds in times.items()})
        ping, ping_mb = times["ping.yml"], fleet.peak_mb["ping.yml"]
        for name in ("apply", "report"):
            small, large = (each[name] for each in per_node)
            yield f"{name}, time a node at {size} over a tenth as many", large / small, f"{large * 1000:.0f} ms"
            yield f"{name}, memory at {size} over ping's", fleet.peak_mb[name] / ping_mb, f"ping {ping_mb:.0f} MB"
        yield from self._against_ping(times, f"{size} local nodes")
        yield from self._saved_plan(fleet, ping)
        yield from self._offline(fleet, ping)

    def _saved_plan(self, fleet, ping):
        changing = list(fleet.nodes)[:: 2 if self.smoke else 50]
        for name in changing:
            fleet.host_vars[name]["vnpu_layout"] = [{"split": 2}]
        fleet.seconds("plan", plan_facts="report/fleet.json")
        times = {
            name: fleet.fill(4, changing).seconds(name, vnpu_plan="plan/plan.json") for name in ("apply", "rollout")
        }
        where = f"a saved plan that changes {len(changing)} of {len(fleet.nodes)} nodes"
        yield from self._against_ping({"ping.yml": ping, **times}, where)

    def _offline(self, fleet, ping):
        def run(facts):
            return {name: fleet.seconds(name, **{f"{name}_facts": facts}) for name in ("validate", "plan")}

        size, times = len(fleet.nodes), run("report/fleet.json")
        yield from self._against_ping({"ping.yml": ping, **times}, f"from saved facts, {size} nodes")
        saved = json.loads((fleet.folder / "report/fleet.json").read_text())
        copies = {f"{name}-{copy}": name for name in saved["hosts"] for copy in range(10)}
        saved["hosts"] = {copy: saved["hosts"][name] for copy, name in copies.items()}
        fleet.host_vars = {copy: fleet.host_vars[name] for copy, name in copies.items()}
        for name, seconds in run(str(fleet.write("larger.json", saved))).items():
            yield f"{name}, from saved facts, {size * 10} nodes over {size}", seconds / times[name], f"{seconds:.1f} s"

    def processes(self):
        fleet = TimedFleet(self.scratch, 1).fill()
        proc, count = fleet.nodes["npu0"].root / "proc", self._count(5000)
        shutil.rmtree(proc)
        proc.symlink_to("/proc")
        ping = fleet.medians(self.rounds)["ping.yml"]
        # The module alone, since Ansible's own start varies by more than the processes add.
        runs = {"apply": lambda: timed(modules.apply, fleet.nodes["npu0"], [{"split": 4}])}
        quiet = alternate(self.rounds, runs)
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as source:
            idlers = [subprocess.Popen(["cat"], stdin=source.stdout) for _ in range(count)]
            busy = alternate(self.rounds, runs)
            source.stdin.close()
            for idler in idlers:
                idler.wait()
        added = busy["apply"] - quiet["apply"]
        yield f"what {count} processes add on one node", added / ping, f"{added * 1000:.0f} ms"

    def planning(self):
        size = self._count(20)
        ping = TimedFleet(self.scratch, size).medians(1)["ping.yml"] / size
        cases = {
            "a 910 with 16 vNPUs": (
                planning.node_with("910-32core-32G", [("vir02", None, n % 2) for n in range(16)]),
                15,
            ),
            "a fragmented 310P": (planning.node_with("310P-24G", [("vir01", n % 4, n % 2) for n in range(7)]), 5),
        }
        for name, (node, split) in cases.items():
            seconds = alternate(
                21, {name: lambda node=node, split=split: timed(planning.plan_chip, node, split=split)}
            )[name]
            yield f"planning {name}, over one node's ping", seconds / ping, f"{seconds * 1000:.2f} ms"

    def mitogen(self):
        size = self._count(20)
        fleet = TimedFleet(self.scratch, size).fill()
        runs = {name: lambda name=name: fleet.seconds(name, MITOGEN) for name in ("ping.yml", "apply")}
        runs = {f"{name} under Mitogen": run for name, run in runs.items()}
        times = alternate(self.rounds, {"ping.yml": lambda: fleet.seconds("ping.yml"), **runs})
        yield from self._against_ping(times, f"converged, {size} local nodes")

    def destroyed(self):
        for model in ("310P-24G", "910-32core-32G", "910B2", "910B3", "910B4")[-self._count(5) :]:
            layouts = planning.legal_layouts(model)
            ours = wiped = 0
            for source in layouts:
                node = planning.built(model, source)
                ours += sum(len(planning.plan_chip(node, vnpus=list(target)).destroyed) for target in layouts)
                wiped += len(source) * (len(layouts) - 1)
            yield (
                f"vNPUs destroyed on a {model}, over wiping",
                ours / wiped,
                f"{ours} of {wiped}, {len(layouts) ** 2} pairs",
            )

    def capacity(self):
        return capacity.rows(self.scratch, self.smoke)

    def evictions(self):
        return evictions.rows(self.scratch, self.smoke)

    def restore(self):
        return containers.rows(self.scratch, self.smoke)

    def page(self):
        return report.rows(self.scratch, self.smoke)


def main():
    names = [name for name in vars(Benchmarks) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description="Run the benchmarks. `ssh` needs root, sshd and sudo.")
    parser.add_argument("benchmarks", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; default all")
    parser.add_argument("--smoke", action="store_true", help="one round on tiny fleets; the figures mean nothing")
    arguments = parser.parse_args()
    if set(arguments.benchmarks) - set(names):
        parser.error(f"the benchmarks are {', '.join(names)}")
    os.umask(0o022)
    print("| Work | Ratio | Figures |\n| --- | --- | --- |")
    for name in arguments.benchmarks or [name for name in names if name != "ssh" or os.geteuid() == 0]:
        with tempfile.TemporaryDirectory() as scratch:
            for work, ratio, figures in getattr(Benchmarks(scratch, arguments.smoke), name)():
                print(f"| {work.replace('.yml', '')} | {ratio:.3g} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
