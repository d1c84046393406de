"""The files of a node: the installed driver, /dev and /sys."""

from __future__ import annotations

import os
import shutil
import stat
from pathlib import Path
from typing import Any

from . import build, defaults, state
from .errors import SimulatorError

BOOT_FILE = "etc/vnpu.cfg"
REPLAY_SCRIPT = "usr/local/Ascend/driver/script/vnpu_config_recover.sh"
_SHARE_SCRIPT = "usr/local/Ascend/driver/script/device_share_config_recover.sh"
_BOOT_SCRIPT = "usr/bin/device_boot_init.sh"
_MARKER = ".npusim"
_FOLDERS = ("dev", "etc", "opt", "proc", "run", "sys", "usr", "var")
_LIBRARY = f"{state.DRIVER_FOLDER}/libdcmi.so"
_TOOL = "usr/local/Ascend/driver/tools/npu-smi"
_TOOL_LINK = "usr/local/sbin/npu-smi"
_INSTALL_INFO = "etc/ascend_install.info"
_VERSION_INFO = "usr/local/Ascend/driver/version.info"
_CHIP_MAJOR, _MANAGER_MAJOR, _SHARED_MAJOR = 120, 121, 122  # set aside for local use, so no real driver answers


def make_folder(path: Path) -> None:
    """Mode 0755 whatever the umask, since the library's folders must be writable by their owner alone."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        path.chmod(0o755)


def write(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(content.encode() if isinstance(content, str) else content)
        os.fchmod(file.fileno(), mode)


def prepare(root: Path) -> None:
    """Makes an empty node of a new folder, an empty one or an earlier node."""
    if (root / _MARKER).is_file():
        for name in _FOLDERS:
            if (root / name).exists():
                shutil.rmtree(root / name)
    elif root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise SimulatorError(f"{root} is neither an empty folder nor a simulated node")
    make_folder(root)
    root.chmod(0o755)
    write(root / _MARKER, "This folder is a simulated Ascend node; npu-sim create may replace its contents.\n")
    for name in (*_FOLDERS, "run/systemd/system", state.DRIVER_FOLDER):
        make_folder(root / name)
    write(root / state.CALLS_FILE, "")
    write(root / state.STATE_FILE, "")
    os.truncate(root / state.STATE_FILE, state.SIZE)


def _add_pci_function(root: Path, address: str, device: int, subsystem: int, numa_node: int, cpus: str) -> None:
    folder = root / "sys/bus/pci/devices" / address
    make_folder(folder)
    values = {
        "vendor": "0x19e5",
        "device": f"{device:#06x}",
        "subsystem_device": f"{subsystem:#06x}",
        "numa_node": numa_node,
        "local_cpulist": cpus,
    }
    for name, value in values.items():
        write(folder / name, f"{value}\n")


def update_bus(root: Path, data: Any) -> None:
    address, cpus = data.pci_address.decode(), data.cpu_list.decode()
    if address and data.state == b"gone":
        shutil.rmtree(root / "sys/bus/pci/devices" / address, ignore_errors=True)
    elif address:
        _add_pci_function(root, address, data.pci_device, data.pci_subsystem, data.numa_node, cpus)


def add_bmc_to_bus(root: Path) -> None:
    """A Huawei device that is no NPU: the VGA function of the server's BMC."""
    _add_pci_function(root, "0000:f5:00.0", 0x1711, 0x1711, 0, "0-23")


def _make_device(path: Path, major: int, minor: int) -> None:
    make_folder(path.parent)
    try:
        os.mknod(path, stat.S_IFCHR, os.makedev(major, minor))
        path.chmod(0o660)
    except PermissionError:
        write(path, "", 0o660)


def chip_device(family: str | None, phy_id: int, logic_id: int) -> int:
    """The N of a chip's /dev/davinciN."""
    return logic_id if family == "950" else phy_id


def install_driver(root: Path, machine: dict[str, Any], library: Path) -> None:
    version = machine["driver_version"]
    write(root / _LIBRARY, library.read_bytes(), 0o444)
    make_folder((root / _TOOL).parent)
    make_folder((root / _TOOL_LINK).parent)
    write(root / _TOOL, build.built("npu-smi").read_bytes(), 0o555)
    (root / _TOOL_LINK).symlink_to("../Ascend/driver/tools/npu-smi")
    write(root / _VERSION_INFO, f"Version={version}\nascendhal_version=7.35.23\npackage_version={version}\n", 0o444)
    write(
        root / _INSTALL_INFO,
        "UserName=HwHiAiUser\nUserGroup=HwHiAiUser\nDriver_Install_Type=full\n"
        "Driver_Install_Path_Param=/usr/local/Ascend\nDriver_Install_For_All=no\n"
        "Driver_Install_Mode=normal\nDriver_Install_Status=complete\n",
    )
    make_folder((root / REPLAY_SCRIPT).parent)
    for script in (REPLAY_SCRIPT, _SHARE_SCRIPT):
        write(root / script, "#!/bin/bash\n# A stand-in: npu-sim reboot does this script's work.\n", 0o500)
    write(root / BOOT_FILE, "vnpu_config_recover:enable\n[vnpu-config start]\n[vnpu-config end]\n", 0o600)


def install_boot_script(root: Path, kind: str) -> None:
    """What the kernel starts for each chip. The open driver's script never calls the replay."""
    path = root / _BOOT_SCRIPT
    _remove(path)
    if kind != "absent":
        call = "".join(f'/{script} "$1"\n' for script in (REPLAY_SCRIPT, _SHARE_SCRIPT))
        make_folder(path.parent)
        write(path, "#!/bin/bash\n. /etc/ascend_install.info\n" + (call if kind == "replays" else ""), 0o550)


def boot_script_replays(root: Path) -> bool:
    path = root / _BOOT_SCRIPT
    return path.is_file() and Path(REPLAY_SCRIPT).name in path.read_text() and (root / REPLAY_SCRIPT).is_file()


def update_devices(root: Path, live: Any) -> None:
    """Each chip on the bus has a node. With no chip the kernel's modules are not loaded, so there is none at all."""
    family, chips = live.family.decode(), [chip.data for chip in state.chips(live)]
    loaded = (root / _VERSION_INFO).exists() and any(chip.state != b"gone" for chip in chips)
    nodes = [("davinci_manager", _MANAGER_MAJOR, 0, loaded)]
    nodes += [(name, _SHARED_MAJOR, minor, loaded) for minor, name in enumerate(defaults.shared_devices(family))]
    for chip in chips:
        number = chip_device(family, chip.phy_id, chip.logic_id)
        nodes.append((f"davinci{number}", _CHIP_MAJOR, number, loaded and chip.state != b"gone"))
    for name, major, minor, wanted in nodes:
        if not wanted:
            _remove(root / "dev" / name)
        elif not (root / "dev" / name).exists():
            _make_device(root / "dev" / name, major, minor)


def _remove(path: Path) -> None:
    if os.path.lexists(path):
        path.unlink()


def remove_driver(root: Path) -> None:
    scripts = (REPLAY_SCRIPT, _SHARE_SCRIPT, _BOOT_SCRIPT)
    for name in (_LIBRARY, _TOOL, _TOOL_LINK, _VERSION_INFO, _INSTALL_INFO, BOOT_FILE, *scripts):
        _remove(root / name)
    shutil.rmtree(root / "dev")
    make_folder(root / "dev")
