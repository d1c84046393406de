"""Paired, alternating runs of playbooks on simulated fleets."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from support import modules
from support.fleet import Fleet

PLAY = {"hosts": "ascend", "gather_facts": False, "become": True}
ROOT = "{{ ascend_root | default('/') }}"
QUARTER = "vir05_1c_8g"


class TimedFleet(Fleet):
    """Nodes of eight 910B4 chips whose layout is quarters, 32 vNPUs a node. Init costs what the vendor's does."""

    def __init__(self, scratch, size, machine="910b4"):
        super().__init__(Path(tempfile.mkdtemp(dir=scratch)))
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env["ANSIBLE_FORKS"] = "10"
        self.vars.update(vnpu_layouts={"quarters": [{"split": 4}]}, vnpu_layout="quarters", vnpu_cdi=True)
        self.peak_mb, self.cpu_seconds = {}, {}
        for number in range(size):
            self.add(f"npu{number}", machine).configure(init_starts_programs=True)
        self.play("ping.yml", {"ansible.builtin.ping": None})

    def play(self, name, *tasks):
        self.write(name, [{**PLAY, "tasks": list(tasks)}])

    def fill(self, split=4, names=None):
        for name in names or self.nodes:
            result = modules.apply(self.nodes[name], [{"split": split}], cdi=True)
            assert not result["failed"], result
        return self

    def empty(self):
        for node in self.nodes.values():
            node.boot_file.write_text("")
            node.reboot()

    def seconds(self, playbook, env=(), **extra_vars):
        """A run's wall time. It also notes its CPU time, and the peak memory of its largest process, the controller."""
        command = self.command(playbook, **extra_vars)
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, cwd=self.folder, env={**self.env, **dict(env)}, **streams)
            _pid, process.returncode, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
            output.seek(0)
            assert process.returncode == 0, output.read()[-3000:]
        self.peak_mb[playbook] = usage.ru_maxrss / 1024
        self.cpu_seconds[playbook] = usage.ru_utime + usage.ru_stime
        return elapsed

    def medians(self, rounds, *playbooks):
        return alternate(rounds, {name: lambda name=name: self.seconds(name) for name in ("ping.yml", *playbooks)})


def alternate(rounds, runs):
    """The median of what each function gives, taking turns so that a busy moment hits all alike."""
    times = {name: [] for name in runs}
    for number in range(rounds):
        for name in list(runs)[:: -1 if number % 2 else 1]:
            times[name].append(runs[name]())
    return {name: statistics.median(each) for name, each in times.items()}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start
