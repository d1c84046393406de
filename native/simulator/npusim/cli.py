"""The npu-sim command."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any, Callable, Sequence

from .boot import REPLAYS
from .errors import SimulatorError
from .faults import FAULT_MODES
from .machine import load_machine, machine_names
from .node import Node
from .processes import PLACES, WORKLOADS

Arguments = argparse.Namespace


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _setting(text: str) -> tuple[str, Any]:
    """The value is JSON if it reads as such, and text otherwise. A version such as 25.5 stays text."""
    key, value = _pair(text)
    try:
        return key, json.loads(value, parse_float=str)
    except ValueError:
        return key, value


def _machines(_arguments: Arguments) -> None:
    for name in machine_names():
        print(f"{name:12} {load_machine(name)['description']}")


def _create(args: Arguments) -> None:
    settings = dict(args.set)
    chips, without = settings.pop("chips", args.chips), settings.pop("without_symbols", args.without_symbol)
    Node.create(args.node, args.machine, chips, without, **settings)


def _show(args: Arguments) -> None:
    node = Node(args.node)
    chips, vnpus, workloads = node.chips(), node.vnpus(), node.workloads()
    if args.json:
        print(json.dumps({"chips": chips, "vnpus": vnpus, "workloads": workloads}, indent=2))
        return

    def users(device: int) -> str:
        return "".join(f"  [{each['kind']}, pid {each['pid']}]" for each in workloads if each["device"] == device)

    for chip in chips:
        print("chip {phy_id}: {name} on card {card_id}, {state}".format(**chip) + users(chip["phy_id"]))
        for vnpu in vnpus:
            if vnpu["phy_id"] == chip["phy_id"]:
                print("  vNPU {id}: {template}".format(**vnpu) + users(vnpu["id"]))
    if not chips:
        print("no NPU")


def _calls(args: Arguments) -> None:
    node = Node(args.node)
    for call in node.changing_calls() if args.changing else node.calls():
        print(f"{call['pid']} {call['function']}({', '.join(map(json.dumps, call['args']))})")
    if args.clear:
        node.clear_calls()


def _command(group: Any, name: str, text: str, run: Callable[[Arguments], object]) -> argparse.ArgumentParser:
    """A subcommand that works on a node. Whatever `run` returns is printed."""
    parser = group.add_parser(name, help=text, description=text)
    parser.add_argument("node", help="the node's folder")
    parser.set_defaults(run=run)
    return parser


def _group(commands: Any, name: str, text: str) -> Any:
    return commands.add_parser(name, help=text, description=text).add_subparsers(dest="action", required=True)


def _add_node_commands(commands: Any) -> None:
    commands.add_parser("machines", help="list the built-in machines").set_defaults(run=_machines)

    parser = _command(commands, "create", "make a node, or replace one", _create)
    parser.add_argument("machine", help="a built-in machine or a JSON file")
    parser.add_argument("--chips", type=int, metavar="N", help="keep the first N chips")
    parser.add_argument("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="override a key")
    parser.add_argument("--without-symbol", action="append", default=[], metavar="NAME", help="leave a function out")

    _command(commands, "show", "list chips, vNPUs and workloads", _show).add_argument("--json", action="store_true")
    parser = _command(commands, "reboot", "reboot the node", lambda a: Node(a.node).reboot(a.replay))
    parser.add_argument("--replay", choices=REPLAYS, help="the vendor's replay; by default what the boot script does")
    parser = _command(commands, "replay", "finish a running replay", lambda a: Node(a.node).continue_replay(a.lines))
    parser.add_argument("--lines", type=int, metavar="N", help="replay only the next N lines, and keep running")
    parser = _command(commands, "unplug", "take chips off the PCI bus", lambda a: Node(a.node).unplug(*a.phy_ids))
    parser.add_argument("phy_ids", type=int, nargs="*", help="all chips if none is named")
    _command(commands, "remove-driver", "uninstall the driver", lambda a: Node(a.node).remove_driver())

    parser = _command(commands, "configure", "change settings", lambda a: Node(a.node).configure(**dict(a.values)))
    parser.add_argument("values", type=_setting, nargs="+", metavar="KEY=VALUE")

    parser = _command(commands, "chip", "change a chip", lambda a: Node(a.node).set_chip(a.phy_id, **dict(a.values)))
    parser.add_argument("phy_id", type=int)
    parser.add_argument("values", type=_setting, nargs="+", metavar="KEY=VALUE")

    parser = _command(commands, "calls", "print the calls made to the library", _calls)
    parser.add_argument("--changing", action="store_true", help="only those that change something")
    parser.add_argument("--clear", action="store_true", help="then empty the log")


def _add_vnpu_commands(group: Any) -> None:
    parser = _command(
        group, "create", "prints the id", lambda a: Node(a.node).create_vnpu(a.phy_id, a.template, a.id, a.vgroup)
    )
    parser.add_argument("phy_id", type=int)
    parser.add_argument("template")
    parser.add_argument("--id", type=int)
    parser.add_argument("--vgroup", type=int)
    _command(group, "destroy", "by id", lambda a: Node(a.node).destroy_vnpu(a.id)).add_argument("id", type=int)


def _add_start_and_stop(group: Any, kinds: Sequence[str], start: Callable[[Arguments], int]) -> argparse.ArgumentParser:
    parser = _command(group, "start", "prints the pid", start)
    parser.add_argument("--kind", choices=kinds, default=kinds[0])
    parser.add_argument("--env", type=_pair, action="append", default=[], metavar="KEY=VALUE")
    _command(group, "stop", "by pid", lambda a: Node(a.node).stop_process(a.pid)).add_argument("pid", type=int)
    return parser


def _add_fault_commands(group: Any) -> None:
    parser = _command(
        group, "set", "add a fault", lambda a: Node(a.node).set_fault(a.function, a.mode, a.code, a.nth, a.chip, a.then)
    )
    parser.add_argument("function", help="a function of the library, or * for any")
    parser.add_argument("mode", choices=FAULT_MODES)
    parser.add_argument("--code", type=int, default=-8005, help="what an error returns")
    parser.add_argument("--nth", type=int, help="only the nth matching call from now")
    parser.add_argument("--chip", type=int, help="only calls on this physical id")
    parser.add_argument("--then", metavar="COMMAND", help="the shell command of the mode run")
    _command(group, "clear", "remove all faults", lambda a: Node(a.node).clear_faults())


def _parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="npu-sim", description="Make and steer simulated Ascend nodes.")
    commands = top.add_subparsers(dest="subcommand", required=True)
    _add_node_commands(commands)
    _add_vnpu_commands(_group(commands, "vnpu", "create or destroy a vNPU by hand"))
    parser = _add_start_and_stop(
        _group(commands, "workload", "start or stop a process that holds an NPU"),
        list(WORKLOADS),
        lambda a: Node(a.node).start_workload(a.device, a.kind, dict(a.env), a.command),
    )
    parser.add_argument("device", type=int, help="a physical id or a vNPU id")
    parser.add_argument("--command", default="python3 serve.py", help="the command line to show; it is never run")
    parser = _add_start_and_stop(
        _group(commands, "process", "start or stop a process that holds nothing"),
        PLACES,
        lambda a: Node(a.node).start_process(a.command, a.kind, dict(a.env)),
    )
    parser.add_argument("command", help="the command line to show; it is never run")
    _add_fault_commands(_group(commands, "fault", "make calls misbehave"))
    return top


def main() -> int:
    args = _parser().parse_args()
    try:
        result = args.run(args)
    except (SimulatorError, OSError) as error:
        print(f"npu-sim: {error}", file=sys.stderr)
        return 1
    if result is not None:
        print(result)
    return 0
