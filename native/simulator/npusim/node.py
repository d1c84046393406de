"""A simulated node, as tests and the command line steer it."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from . import boot, build, control, defaults, faults, processes, state, tree
from .errors import SimulatorError, require_one_of
from .machine import CHIP_KEYS, FILES, SETTING_KEYS, Source, check_values, load_machine

_CHANGING = ("create", "set", "delete")


class Node:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root = Path(path).absolute()
        self.boot_file = self.root / tree.BOOT_FILE
        if not (self.root / state.STATE_FILE).is_file():
            raise SimulatorError(f"{self.root} is not a simulated node; make one with npu-sim create")
        if (self.root / state.STATE_FILE).stat().st_size != state.SIZE:
            raise SimulatorError(f"{self.root} comes from another version of the simulator; create it again")

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        machine: Source,
        chips: int | None = None,
        without_symbols: Iterable[str] = (),
        **overrides: Any,
    ) -> Node:
        """Makes a node in a new or empty folder, or in place of an earlier node."""
        data = load_machine(machine, chips, **overrides)
        missing = defaults.missing_symbols(data["family"], data["driver_version"])
        library = build.library([*missing, *data.get("without_symbols", ()), *without_symbols])
        tree.prepare(Path(path))
        node = cls(path)
        with state.locked(node.root) as live:
            state.store(live, {"family": data["family"], "chip_count": len(data["chips"])})
            for chip, values in zip(live.chips, data["chips"]):
                state.store(chip.data, values)
                tree.update_bus(node.root, chip.data)
            for group in data["capability_groups"]:
                cores = 255 if group["ai_cores"] == "remainder" else group["ai_cores"]
                record = state.chip(live, group["phy_id"]).groups[group["id"]]
                state.store(record, {"live": True, "ai_cores": cores, "is_default": group["default"]})
        tree.add_bmc_to_bus(node.root)
        processes.spawn(node.root, 1, ["/sbin/init"], "host", None, {})
        settings = {**defaults.driver_traits(data["driver_version"]), **data}
        if data["chips"]:
            tree.install_driver(node.root, data, library)
            settings.setdefault("boot_script", defaults.boot_script(data["family"]))
            with state.locked(node.root) as live:
                tree.update_devices(node.root, live)
        else:
            settings["kernel_files"] = False
        node.configure(**{key: value for key, value in settings.items() if key in SETTING_KEYS})
        for vnpu in data["vnpus"]:
            node.create_vnpu(**vnpu)
        for key in FILES.keys() & data.keys():
            tree.write(node.root / FILES[key], "".join(f"{line}\n" for line in data[key]), 0o600)
        return node

    def configure(self, **settings: Any) -> None:
        """Changes node-wide settings. A process that has initialised the library keeps its caller."""
        check_values("setting", settings, SETTING_KEYS)
        texts = settings.pop("error_texts", None)
        if "boot_script" in settings:
            tree.install_boot_script(self.root, settings.pop("boot_script"))
        with state.locked(self.root) as live:
            state.store(live.settings, settings)
            if texts is not None:
                if not isinstance(texts, Mapping) or len(texts) > len(live.error_texts):
                    raise SimulatorError(f"error_texts must map at most {len(live.error_texts)} codes to their text")
                live.error_texts = type(live.error_texts)()
                for record, (code, text) in zip(live.error_texts, texts.items()):
                    state.store(record, {"code": int(code) if str(code).isdigit() else code, "text": text})
        if "kernel_files" in settings:
            processes.publish(self.root)

    def set_chip(self, phy_id: int, **values: Any) -> None:
        fixed = ("phy_id", "logic_id", "card_id", "pci_address")
        check_values("changeable chip key", values, [key for key in CHIP_KEYS if key not in fixed])
        with state.locked(self.root) as live:
            chip = state.chip(live, phy_id)
            was_gone = chip.data.state == b"gone"
            state.store(chip.data, values)
            tree.update_bus(self.root, chip.data)
            if was_gone != (chip.data.state == b"gone"):
                boot.forget_chip(self.root, chip)
                tree.update_devices(self.root, live)

    def unplug(self, *phy_ids: int) -> None:
        """Takes these chips, or all, off the PCI bus. Their vNPUs go, and their boot lines stay."""
        for phy_id in phy_ids or [chip["phy_id"] for chip in self.chips()]:
            self.set_chip(phy_id, state="gone")

    def remove_driver(self) -> None:
        """Leaves the hardware on the bus with nothing installed."""
        tree.remove_driver(self.root)
        self.configure(kernel_files=False)

    def chips(self) -> list[dict[str, Any]]:
        with state.locked(self.root) as live:
            return [
                {
                    "phy_id": chip.data.phy_id,
                    "card_id": chip.data.card_id,
                    "name": chip.data.chip_name.decode(),
                    "state": chip.data.state.decode(),
                }
                for chip in state.chips(live)
            ]

    def capability_groups(self, phy_id: int) -> list[dict[str, Any]]:
        with state.locked(self.root) as live:
            return [
                {
                    "id": id,
                    "ai_cores": "remainder" if group.ai_cores == 255 else group.ai_cores,
                    "default": bool(group.is_default),
                }
                for id, group in enumerate(state.chip(live, phy_id).groups)
                if group.live
            ]

    def device_share(self, phy_id: int) -> bool:
        with state.locked(self.root) as live:
            return state.chip(live, phy_id).data.device_share == 1

    def multi_die_policy(self) -> int:
        with state.locked(self.root) as live:
            return int(live.settings.multi_die_policy)

    def vnpus(self) -> list[dict[str, Any]]:
        """The live vNPUs by id. No two creations share a `serial`."""
        with state.locked(self.root) as live:
            return state.vnpus(live)

    def create_vnpu(self, phy_id: int, template: str, id: int | None = None, vgroup: int | None = None) -> int:
        """Creates by hand: the boot file follows, while the call log, faults and caller play no part."""
        return control.create(self.root, phy_id, template, id, vgroup)

    def destroy_vnpu(self, id: int) -> None:
        control.destroy(self.root, (id - 100) // 16, id)

    def start_workload(
        self,
        device: int,
        kind: str = "container",
        env: Mapping[str, str] | None = None,
        command: str = "python3 serve.py",
    ) -> int:
        """Starts a fake process on a chip or a vNPU, with the signs that its kind leaves."""
        return processes.start_workload(self.root, device, kind, env, command)

    def start_process(self, argv: Sequence[str], kind: str = "host", env: Mapping[str, str] | None = None) -> int:
        """Starts a fake process that holds no NPU."""
        require_one_of("kind of process", kind, processes.PLACES)
        with state.locked(self.root) as live:
            pid = processes.new_pid(live)
            processes.spawn(self.root, pid, shlex.split(argv) if isinstance(argv, str) else argv, kind, env, {})
            if kind == "privileged":
                processes.add_holder(live, pid, -1, -1, kind, ["privileged"])
        if kind == "privileged":
            processes.publish(self.root)
        return pid

    def stop_process(self, pid: int) -> None:
        with state.locked(self.root) as live:
            if not processes.FIRST_PID <= pid <= live.last_pid:
                raise SimulatorError(f"the node never started a process {pid}")
            for holder in state.holders(live):
                if holder.pid == pid:
                    holder.pid = 0
            processes.reap(self.root, pid)
        processes.publish(self.root)

    stop_workload = stop_process

    def workloads(self) -> list[dict[str, Any]]:
        with state.locked(self.root) as live:
            holders = sorted(state.holders(live), key=lambda holder: holder.pid)
            return [
                {"pid": holder.pid, "device": holder.device, "kind": holder.kind.decode()}
                for holder in holders
                if holder.device >= 0
            ]

    def set_fault(
        self,
        function: str,
        mode: str,
        code: int = -8005,
        nth: int | None = None,
        chip: int | None = None,
        then: str | None = None,
    ) -> None:
        """Makes `function`, or with "*" any call, misbehave: the `nth` time from now, or always."""
        faults.add(self.root, function, mode, code, nth, chip, then)

    def clear_faults(self) -> None:
        with state.locked(self.root) as live:
            live.fault_count = 0

    def calls(self) -> list[dict[str, Any]]:
        with state.locked(self.root):
            return [json.loads(line) for line in (self.root / state.CALLS_FILE).read_text().splitlines()]

    def changing_calls(self) -> list[dict[str, Any]]:
        return [call for call in self.calls() if call["function"].split("_")[1] in _CHANGING]

    def clear_calls(self) -> None:
        os.truncate(self.root / state.CALLS_FILE, 0)

    def reboot(self, replay: str | None = None) -> None:
        """The vendor's replay is `none`, `done` or still `running`; by default, what the node's boot script does."""
        replay = replay or ("done" if tree.boot_script_replays(self.root) else "none")
        require_one_of("replay", replay, boot.REPLAYS)
        boot.power_cycle(self.root)
        if replay != "none":
            boot.start_replay(self.root)
        if replay == "done":
            self.continue_replay()

    def continue_replay(self, lines: int | None = None) -> None:
        """Lets a running replay create its next `lines`, or all that are left and end."""
        boot.continue_replay(self.root, lines)
