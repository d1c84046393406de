"""Runs the real ansible-playbook on an inventory of simulated nodes, from a user's working directory."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from npusim import Node

REPOSITORY = Path(__file__).resolve().parents[2]
# ASCEND_TEST_ANSIBLE names the bin folder of another ansible-core to test with.
PROGRAMS = Path(os.environ.get("ASCEND_TEST_ANSIBLE") or Path(sys.executable).parent)


def kill_tree(pid):
    """Kills a process with all its descendants. Ansible's workers leave its process group."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        children = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                    children.append(int(stat.parent.name))
        os.kill(pid, signal.SIGKILL)
        for child in children:
            kill_tree(child)


class Fleet:
    def __init__(self, folder):
        self.folder = folder
        self.nodes = {}
        self.host_vars = {}
        self.vars = {"ansible_connection": "local", "ansible_become": False}
        self._use_python(Path(sys.prefix), Path(sys.executable).relative_to(sys.prefix))
        self.programs = PROGRAMS
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONUNBUF"))},
            "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / ".cache/collections"),
            "ANSIBLE_HOME": str(folder / ".ansible"),
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_PIPELINING": "1",
        }

    def _use_python(self, prefix, program):
        # Ansible's async wrapper and Mitogen cut an interpreter's path at a space, which the checkout's may have.
        link = self.folder / ".python"
        link.unlink(missing_ok=True)
        link.symlink_to(prefix)
        self.vars["ansible_python_interpreter"] = str(link / program)

    def use_core(self, version):
        """The nodes get that ansible-core's Python too, since an older core does not run on the newest Python."""
        prefix = REPOSITORY / f".cache/core-{version}"
        assert prefix.is_dir(), "run `make system-tools` first"
        self.programs = prefix / "bin"
        self._use_python(prefix, "bin/python")

    def add(self, name, machine, chips=None, **variables):
        node = self.nodes[name] = Node.create(self.folder / "nodes" / str(len(self.nodes)), machine, chips)
        self.host_vars[name] = {"ascend_root": str(node.root), **variables}
        return node

    def add_unreachable(self, name, **variables):
        """Its ssh fails as one does that cannot connect, without opening any socket."""
        ssh = self.folder / "failing-ssh"
        ssh.write_text(
            "#!/bin/sh\ntimeout 1 cat >/dev/null\necho 'ssh: connect to host: Connection refused' >&2\nexit 255\n"
        )
        ssh.chmod(0o755)
        self.host_vars[name] = {"ansible_connection": "ssh", "ansible_ssh_executable": str(ssh), **variables}

    def write(self, name, content):
        """A file in the working directory. Anything but text is written as JSON, which is YAML too."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def write_inventory(self):
        self.write("inventory/hosts.yml", {"ascend": {"hosts": self.host_vars, "vars": self.vars}})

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
