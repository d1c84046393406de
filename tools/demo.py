"""Builds a mixed simulated fleet in demo/ and brings it to a layout. `make demo` runs this."""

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
    - {family: 910B, split: 2}            # the rest in halves; try 4
    - {split: 1}                          # any other hardware
  training:
    - {split: 1}
vnpu_layout: inference
""",
}
STEPS = {
    "The plan; nothing changes yet": ["npufleet.ascend.apply", "--check", "--diff"],
    "Apply it": ["npufleet.ascend.apply"],
    "Apply it again; nothing is left to change": ["npufleet.ascend.apply"],
    "Write the report": ["npufleet.ascend.report"],
}
CLOSING = """
The fleet is simulated, and stays in demo/. Its report is demo/report/fleet.html.

Edit the layout in demo/inventory/group_vars/ascend.yml and run `make demo` again, or go step by step:

    cd demo
    {playbook} npufleet.ascend.apply --check --diff
    {playbook} npufleet.ascend.apply
    ../native/simulator/npu-sim show nodes/edge1
    ../native/simulator/npu-sim workload start nodes/edge1 100   # a layout that drops vNPU 100 is now refused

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


def main() -> None:
    os.umask(0o022)  # Ansible reads no ansible.cfg from a folder that others can write
    try:
        build()
    except SimulatorError as error:
        sys.exit(f"demo: {error}")
    # The user's own settings, such as an inventory of real nodes, must not reach the demo.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    environment["ANSIBLE_CONFIG"] = str((DEMO / "ansible.cfg").absolute())
    for number, (title, arguments) in enumerate(STEPS.items(), 1):
        print(f"\n=== {number}/{len(STEPS)} {title}: ansible-playbook {' '.join(arguments)}", flush=True)
        done = subprocess.run(
            [str(PLAYBOOK), *arguments], cwd=DEMO, env=environment, stdin=subprocess.DEVNULL, check=False
        )
        if done.returncode:
            sys.exit("\ndemo: this step failed. Correct demo/inventory/, or remove demo/ to start afresh.")
    print(CLOSING.format(playbook=shlex.quote(os.path.relpath(PLAYBOOK, DEMO))))


if __name__ == "__main__":
    main()
