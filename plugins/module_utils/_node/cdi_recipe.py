"""What a container needs from the node besides its own device: shared device nodes, the driver's files, variables."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Sequence

from .._dcmi.library import driver_folder
from .._files import list_folder, read_text
from .._planning.families import traits

if TYPE_CHECKING:
    from .._planning.shapes import ChipFacts

LIBRARY_PATH = "LD_LIBRARY_PATH="
_MEDIA_NODES = (
    *("acodec", "ai", "ao", "hdmi", "log_drv", "pngd", "svm0"),
    *("sys", "ts_aisle", "upgrade", "vdec", "venc", "vo", "vpc"),
)
_IN_DRIVER = ("lib64", "include", "topo", "version.info")
_ELSEWHERE = (
    "/usr/local/dcmi",
    "/usr/local/bin/npu-smi",
    "/var/queue_schedule",
    "/etc/hccl_rootinfo.json",
    "/etc/ascend_install.info",
)
_RUNTIME_MOUNTS = "etc/ascend-docker-runtime.d/base.list"


def device_node(inside: str, outside: str) -> dict[str, str]:
    """Without device numbers, which change at boot: the engine reads the node when a container starts."""
    return {"path": f"/dev/{inside}", "hostPath": f"/dev/{outside}"}


def _shared_by(chip: ChipFacts) -> tuple[str, ...]:
    family = traits(chip["family"])
    if family.v2:
        return ("hisi_hdc",)
    if family.media_nodes:
        return ("dvpp_cmdlist", *_MEDIA_NODES)
    on_soc_board = not chip["pci_address"] and not chip["errors"]
    return ("dvpp_cmdlist",) if on_soc_board else ("devmm_svm", "dvpp_cmdlist", "hisi_hdc")


def _shared_nodes(root: str, chips: Sequence[ChipFacts]) -> list[dict[str, str]]:
    dev = os.path.join(root, "dev")
    names = {name for chip in chips for name in _shared_by(chip)}
    names.update(f"{folder}/{name}" for folder in ("uburma", "ummu") for name in list_folder(f"{dev}/{folder}"))
    present = [name for name in sorted(names) if os.path.exists(f"{dev}/{name}") and not os.path.isdir(f"{dev}/{name}")]
    manager = "davinci_manager"
    if any(traits(chip["family"]).media_nodes for chip in chips) and os.path.exists(f"{dev}/davinci_manager_docker"):
        manager = "davinci_manager_docker"
    return [device_node("davinci_manager", manager), *(device_node(name, name) for name in present)]


def _mounts(root: str, driver: str) -> list[dict[str, Any]]:
    # Edge boards keep their libraries in places that only the vendor's runtime lists.
    listed = [line.strip("\ufeff \t") for line in read_text(os.path.join(root, _RUNTIME_MOUNTS)).splitlines()]
    paths = {*(f"{driver}/{name}" for name in _IN_DRIVER), *_ELSEWHERE}
    paths.update(line.rstrip("/") for line in listed if line.startswith("/") and line.strip("/"))
    return [
        {"hostPath": path, "containerPath": path, "options": ["rbind", "rprivate", "ro"]}
        for path in sorted(paths)
        if os.path.exists(os.path.join(root, path.lstrip("/")))
    ]


def shared_edits(root: str, chips: Sequence[ChipFacts], library_path: bool) -> dict[str, Any]:
    """Its paths are the node's own, without `root`."""
    driver = os.path.join("/", os.path.relpath(driver_folder(root), root))
    env = ["ASCEND_VISIBLE_DEVICES=void"]  # or the vendor's runtime would add the devices that an image names
    if library_path:
        env.append(f"{LIBRARY_PATH}{driver}/lib64/common:{driver}/lib64/driver")
    return {"env": env, "deviceNodes": _shared_nodes(root, chips), "mounts": _mounts(root, driver)}
