"""Runs a real module's main() in a process of its own, without the second that Ansible takes to start."""

import faulthandler
import importlib
import io
import json
import os
import shlex
import sys
import tempfile
import traceback
from pathlib import Path

COLLECTION = "ansible_collections.npufleet.ascend"
SIMULATOR = shlex.quote(str(Path(__file__).resolve().parents[2] / "native/simulator/npu-sim"))


def _text(warning):
    return warning["event"]["msg"] if isinstance(warning, dict) else warning


def start(name, node, check=False, diff=False, set_up=lambda: None, **arguments):
    """Starts the module on a node, or on any folder, after `set_up` in its process. Gives a function that waits."""
    module = importlib.import_module(f"{COLLECTION}.plugins.modules.{name}")
    arguments = {"root": str(node if isinstance(node, os.PathLike) else node.root), **arguments}
    arguments.update(_ansible_check_mode=check, _ansible_diff=diff, _ansible_no_log=True)
    output = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed by wait
    pid = os.fork()
    if pid == 0:
        try:
            faulthandler.disable()  # pytest's would print every crash that a test causes in the driver
            # Once a test has imported a plugin, Ansible would print a module's warnings instead of returning them.
            if "ansible.module_utils._internal" in sys.modules:
                sys.modules["ansible.module_utils._internal"].is_controller = False
            os.dup2(output.fileno(), 1)
            sys.stdout = output
            sys.argv = [name]
            sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode()))
            set_up()
            module.main()
        except SystemExit:
            pass
        except BaseException:
            traceback.print_exc(file=output)
        finally:
            output.flush()
            os._exit(0)

    def wait():
        killed = os.WIFSIGNALED(os.waitpid(pid, 0)[1])
        with output:
            output.seek(0)
            text = output.read()
        if killed:
            return {"killed": True}
        assert text.lstrip().startswith("{"), text
        result = {"failed": False, **json.loads(text)}
        result.pop("invocation", None)
        result["warnings"] = [_text(warning) for warning in result.get("warnings", ())]
        return result

    return wait


def run(name, node, **arguments):
    return start(name, node, **arguments)()


def apply(node, layout, **arguments):
    return run("vnpu_layout", node, layout=layout, **arguments)


def facts(node, **arguments):
    result = run("npu_facts", node, **arguments)
    assert not result["failed"] and not result["changed"], result
    return result["ansible_facts"]["ascend"]


def content(node):
    """Id to template, from the simulator's own state."""
    return {vnpu["id"]: vnpu["template"] for vnpu in node.vnpus()}


def snapshot(node):
    """All that a run could change. It tells a kept vNPU from one that was made again."""
    files = {path.name: path.read_bytes() for path in node.boot_file.parent.glob("vnpu.cfg*") if path.is_file()}
    chips = [(node.capability_groups(chip["phy_id"]), node.device_share(chip["phy_id"])) for chip in node.chips()]
    return node.vnpus(), files, chips


def four_ways(name, node, **arguments):
    """Check, real, check again, real again. Gives the result of the real run."""
    before = snapshot(node)
    node.clear_calls()
    planned = run(name, node, check=True, **arguments)
    assert (planned["failed"], planned["changed"]) == (False, True), planned
    assert snapshot(node) == before
    assert node.changing_calls() == []
    assert "dcmi_get_vnpu_config_recover_mode" not in [call["function"] for call in node.calls()]

    done = run(name, node, **arguments)
    assert (done["failed"], done["changed"]) == (False, True), done
    if "impact" in done:
        assert (done["chips"], done["impact"]) == (planned["chips"], planned["impact"])
    after = snapshot(node)
    assert after != before

    node.clear_calls()
    for check in (True, False):
        again = run(name, node, check=check, **arguments)
        assert (again["failed"], again["changed"]) == (False, False), again
    assert node.changing_calls() == []
    assert snapshot(node) == after
    return done


def refused(reason, name, node, **arguments):
    """Both a check run and a real one fail for this reason, with no changing call. Gives the real one's result."""
    before = snapshot(node)
    node.clear_calls()
    for check in (True, False):
        result = run(name, node, check=check, **arguments)
        assert (result["failed"], result.get("reason"), result["changed"]) == (True, reason, False), result
    assert node.changing_calls() == []
    assert snapshot(node) == before
    return result
