"""Runs the real ansible-playbook on an inventory of simulated nodes, from a user's working directory."""

import json
import os
import subprocess
import sys
from pathlib import Path

from npusim import Node

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.executable).parent


class Fleet:
    def __init__(self, folder):
        self.folder = folder
        self.nodes = {}
        self.host_vars = {}
        self.vars = {
            "ansible_connection": "local",
            "ansible_become": False,
            "ansible_python_interpreter": sys.executable,
        }
        self.programs = PROGRAMS
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONUNBUF"))},
            "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / ".cache/collections"),
            "ANSIBLE_HOME": str(folder / ".ansible"),
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_PIPELINING": "1",
        }

    def add(self, name, machine, chips=None, **variables):
        node = self.nodes[name] = Node.create(self.folder / "nodes" / str(len(self.nodes)), machine, chips)
        self.host_vars[name] = {"ascend_root": str(node.root), **variables}
        return node

    def add_unreachable(self, name, **variables):
        """Its ssh fails as one does that cannot connect, without opening any socket."""
        ssh = self.folder / "failing-ssh"
        ssh.write_text("#!/bin/sh\necho 'ssh: connect to host: Connection refused' >&2\nexit 255\n")
        ssh.chmod(0o755)
        self.host_vars[name] = {"ansible_connection": "ssh", "ansible_ssh_executable": str(ssh), **variables}

    def write_inventory(self):
        (self.folder / "inventory").mkdir(exist_ok=True)
        inventory = {"ascend": {"hosts": self.host_vars, "vars": self.vars}}
        (self.folder / "inventory/hosts.yml").write_text(json.dumps(inventory))

    def command(self, playbook, *options, **extra_vars):
        """`playbook` is one of the collection's, or a file in the working directory."""
        self.write_inventory()
        name = playbook if playbook.endswith(".yml") else f"npufleet.ascend.{playbook}"
        return [
            str(self.programs / "ansible-playbook"),
            "-i",
            "inventory",
            name,
            *options,
            "-e",
            json.dumps(extra_vars),
        ]

    def run(self, playbook, *options, fails=False, **extra_vars):
        """Gives the output, once the exit status is as expected."""
        return self.execute(self.command(playbook, *options, **extra_vars), fails)

    def execute(self, command, fails=False):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=self.folder, env=self.env, text=True, check=False, timeout=600, **pipes)
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout
