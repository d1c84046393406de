"""Installs the restore program with the real module, and runs it as its unit does."""

import re
import shlex
import subprocess

from ansible_collections.npufleet.ascend.plugins.plugin_utils._prepare import program
from support import modules

UNIT = "etc/systemd/system/npufleet-ascend-restore.service"
PROGRAM = "opt/npufleet/restore.pyz"


def install(node, **arguments):
    return modules.run("cffi_backend", node, restore_at_boot=True, restore_program=program.as_argument(), **arguments)


def unit_command(node):
    """The unit's own command line, with the node's folder in place of /."""
    python, path = shlex.split(re.search(r"^ExecStart=(.*)", (node.root / UNIT).read_text(), re.MULTILINE)[1])
    return [python, f"{node.root}{path}", "--root", str(node.root)]


def start(node, *options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([*unit_command(node), *options], env={}, cwd="/", text=True, **pipes)


def finish(process, fails=False):
    """Gives what the journal would show."""
    journal = process.communicate(timeout=120)[0]
    assert process.returncode == int(fails) and "Traceback" not in journal, journal
    return journal


def restore(node, *options, fails=False):
    return finish(start(node, *options), fails)
