"""Builds a mixed simulated fleet in demo/, and changes it while it works. `make demo` runs this."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

from npusim import Node, SimulatorError

DEMO = Path("demo")
PLAYBOOK = Path(sys.executable).with_name("ansible-playbook")
MACHINES = {
    "edge1": "310p",
    "edge2": "300i-duo",
    "infer1": "910b4",
    "infer2": "910b3",
    "train1": "910b2",
    "train2": "950",
}
FILES = {
    "ansible.cfg": """\
[defaults]
inventory = inventory
collections_path = ../.cache/collections
callback_result_format = yaml
display_skipped_hosts = false

[connection]
pipelining = true
""",
    "inventory/hosts.yml": """\
ascend:
  hosts:
    edge1:                           # 310P
    edge2:                           # 300I Duo
    infer1:                          # 910B4
    infer2:                          # 910B3
    train1: {vnpu_layout: training}  # 910B2
    train2: {vnpu_layout: training}  # 950
  vars:
    # These lines make each host a folder on this machine. Real nodes need none of them.
    ascend_root: "{{ inventory_dir }}/../nodes/{{ inventory_hostname }}"
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
""",
    "inventory/group_vars/ascend.yml": """\
vnpu_layouts:
  inference:  # each chip takes the first rule that matches it
    - {family: 310P, vnpus: {vir04: 1, vir02: 1, vir02_1c: 1}}
    - {family: 910B, chips: 0, split: 1}  # chip 0 stays whole
    - {family: 910B, split: 2}            # the rest in halves
    - {split: 1}                          # any other hardware
  quarters:
    - {family: 910B, chips: 0, split: 1}
    - {family: 910B, split: 4}
  training:
    - {split: 1}
vnpu_layout: inference
""",
}
WORKLOADS = {("infer1", 116): "python3 serve.py", ("train1", 0): "python3 train.py"}
QUARTERS = ["--limit", "infer1,infer2", "-e", "vnpu_layout=quarters"]
CLOSING = """
The fleet is simulated, and stays in demo/. Open demo/plan/plan.md and demo/report/fleet.html.

Go on from here, or edit the layouts in demo/inventory/group_vars/ascend.yml:

    cd demo
    export PYTHONWARNINGS="ignore:DSA is deprecated"   # hides a warning of ansible-core itself
    {playbook} npufleet.ascend.audit                               # the nodes now differ from inventory
    {playbook} npufleet.ascend.apply -e vnpu_undo=plan/plan.json   # the halves return, with their ids
    ../native/simulator/npu-sim show nodes/infer1

To start afresh, remove demo/."""


def build() -> None:
    """Makes only what is missing, so that edits and vNPUs stay."""
    for name, text in FILES.items():
        if not (DEMO / name).exists():
            (DEMO / name).parent.mkdir(parents=True, exist_ok=True)
            (DEMO / name).write_text(text)
    for host, machine in MACHINES.items():
        if not (DEMO / "nodes" / host).exists():
            draft = Node.create(DEMO / "nodes/.draft", machine)
            draft.root.rename(DEMO / "nodes" / host)


def start_workloads() -> None:
    for (host, device), command in WORKLOADS.items():
        node = Node(DEMO / "nodes" / host)
        exists = device < 100 or any(vnpu["id"] == device for vnpu in node.vnpus())
        if exists and not node.workloads():
            node.start_workload(device, command=command)


def step(title: str, playbook: str, *options: str) -> None:
    # The user's own settings, such as an inventory of real nodes, must not reach the demo.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    environment["ANSIBLE_CONFIG"] = str((DEMO / "ansible.cfg").absolute())
    arguments = [f"npufleet.ascend.{playbook}", *options]
    print(f"\n=== {title}: ansible-playbook {' '.join(arguments)}", flush=True)
    done = subprocess.run([str(PLAYBOOK), *arguments], cwd=DEMO, env=environment, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        sys.exit("\ndemo: this step failed. Correct demo/inventory/, or remove demo/ to start afresh.")


def main() -> None:
    os.umask(0o022)  # Ansible reads no ansible.cfg from a folder that others can write
    try:
        build()
    except SimulatorError as error:
        sys.exit(f"demo: {error}")
    step("1/5 Bring the fleet to its layouts", "apply", "--diff")
    step("2/5 Again; nothing is left to change", "apply")
    start_workloads()
    step("3/5 Workloads have started. Plan quarters for two nodes", "plan", *QUARTERS)
    print((DEMO / "plan/plan.md").read_text())
    follow = "-e", "vnpu_plan=plan/plan.json", "-e", "vnpu_on_busy=defer"
    step("4/5 Follow the plan, and leave the busy chip for later", "rollout", *follow)
    step("5/5 Write the report", "report")
    print(CLOSING.format(playbook=shlex.quote(os.path.relpath(PLAYBOOK, DEMO))))


if __name__ == "__main__":
    main()
