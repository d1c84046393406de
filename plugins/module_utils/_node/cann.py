"""CANN's versions and platform data, from its files alone: an ACL call could occupy a device."""

from __future__ import annotations

import os
import re
from typing import Any, Iterator

from .._files import list_folder, read_pairs, read_text

_ARCH_FOLDERS = ("aarch64-linux", "x86_64-linux", "arm64-linux")
_PACKAGES = ("ascend-toolkit", "nnae", "nnrt")
_MMAD_ABILITIES = (
    "f162f16 f162f32 h322f32 f322f32 u32u8u8 s32s8s8 s32u8s8 f16f16f16 f32f16f16 f16f16u2 u8 s8 u8s8 f16u2"
)
_UNKNOWN_ARCH = 0xFFFF


def _follow(root: str, path: str) -> str:
    """A link's target; an absolute one is a path on the node, so under `root`."""
    for _hop in range(8):
        if not os.path.islink(path):
            break
        target = os.readlink(path)
        inside = not os.path.isabs(target) or target.startswith(os.path.join(root, ""))
        path = os.path.normpath(os.path.join(os.path.dirname(path), target) if inside else root + target)
    return os.path.realpath(path)


def _candidates(root: str) -> Iterator[tuple[str, bool]]:
    """Folders that may hold an installation, and whether each is a link to the one in use."""
    named = read_pairs(f"{root}/etc/Ascend/ascend_cann_install.info")
    places = [named[key] for key in ("Install_Path", "Toolkit_InstallPath") if named.get(key)]
    places += [os.path.dirname(place.rstrip("/")) for place in places]
    bases = [os.path.join(root, place.lstrip("/")) for place in ("/usr/local/Ascend", *places)]
    for base in dict.fromkeys([*bases, os.path.join(root, os.path.expanduser("~/Ascend").lstrip("/"))]):
        yield from ((f"{base}/{name}", name == "cann") for name in sorted(list_folder(base)) if name.startswith("cann"))
        for package in _PACKAGES:
            yield from (
                (f"{base}/{package}/{name}", name == "latest") for name in sorted(list_folder(f"{base}/{package}"))
            )


def _version_parts(version: str | None) -> dict[str, Any]:
    found = re.fullmatch(r"(\d+)\.(\d+)(?:\.(\d+))?[.-]?(.*)", version or "")
    if not found:
        return dict.fromkeys(("major", "minor", "patch", "suffix"))
    patch = int(found[3]) if found[3] else None
    return {"major": int(found[1]), "minor": int(found[2]), "patch": patch, "suffix": found[4] or None}


def _installation(root: str, folder: str) -> dict[str, Any] | None:
    info: dict[str, str] = {}
    for arch in (f"{folder}/{name}" for name in _ARCH_FOLDERS):
        for name in sorted(list_folder(arch)):
            if not info and re.fullmatch(r"ascend_(toolkit|nnae|nnrt)_install\.info", name):
                info = read_pairs(f"{arch}/{name}")
    shared = f"{folder}/share/info"
    components = {name: read_pairs(f"{shared}/{name}/version.info").get("Version") for name in list_folder(shared)}
    running = re.findall(r"^(\w+)_running_version=\[.*:(.+)\]", read_text(f"{folder}/version.cfg"), re.MULTILINE)
    components = {name.replace("-", "_"): version for name, version in [*running, *components.items()] if version}
    version = (
        info.get("version") or components.get("runtime") or read_pairs(f"{folder}/runtime/version.info").get("Version")
    )
    if not version:
        return None
    return {
        "path": "/" + os.path.relpath(folder, root),
        "package": info.get("package_name"),
        "version": version,
        **_version_parts(version),
        "components": components,
        "active": False,
    }


def find_installations(root: str) -> list[dict[str, Any]]:
    """The one in use first, then the newest."""
    found: dict[str, dict[str, Any]] = {}
    links = []
    for path, is_current in _candidates(root):
        folder = _follow(root, path)
        installation = found.get(folder) or _installation(root, folder)
        if installation and is_current:
            links.append((folder, installation))
        elif installation:
            found[folder] = installation
    for folder, installation in links[:1]:
        # Up to CANN 8.3, `latest` is a folder of links into the version that it stands for.
        same = (each for each in found.values() if each["version"] == installation["version"])
        (found.get(folder) or next(same, None) or found.setdefault(folder, installation))["active"] = True
    order = ("active", "major", "minor", "patch")
    return sorted(found.values(), key=lambda each: [-(each[key] or 0) for key in order])


def _parse_ini(text: str) -> dict[str, dict[str, str]]:
    """As CANN reads it: headers and comments only in column one, no empty values, the first duplicate wins."""
    sections: dict[str, dict[str, str]] = {}
    section: dict[str, str] = {}
    for line in text.splitlines():
        key, equals, value = line.partition("=")
        if line.startswith("["):
            section = sections.setdefault(line[1:].partition("]")[0], {})
        elif equals and value.strip() and not line.startswith("#"):
            section.setdefault(key.strip(), value.strip())
    return sections


def _integer(section: dict[str, str], key: str, default: int) -> int:
    return int(section[key]) if re.fullmatch("[0-9]+", section.get(key, "")) else default


def _platform_files(root: str, installations: list[dict[str, Any]], model: str) -> Iterator[str]:
    # A bare 910 is an A3 whose variant is unknown, which CANN would take for a 910A. 950s once had other names.
    names = [] if model == "910" else [f"Ascend{model}", re.sub(r"^950\w*_", "Ascend910_", model)]
    for installation in installations:
        for folder in (*_ARCH_FOLDERS, "compiler"):
            yield from (f"{root}{installation['path']}/{folder}/data/platform_config/{name}.ini" for name in names)


def platform(root: str, installations: list[dict[str, Any]], model: str, errors: list[str]) -> dict[str, Any] | None:
    path = next(filter(os.path.isfile, _platform_files(root, installations, model)), None)
    if path is None:
        return None
    sections = _parse_ini(read_text(path))
    if "version" not in sections:
        errors.append(f"CANN's {os.path.basename(path)} cannot be read; it is often readable by root alone")
        return None
    version, soc = sections["version"], sections.get("SoCInfo", {})
    lists = (value.partition("|") for value in sections.get("AICoreintrinsicDtypeMap", {}).values())
    raw = next((each[2] for each in lists if each[0].strip() == "Intrinsic_mmad"), "")
    tokens = [token.strip() for token in raw.split(",") if token.strip()]
    arch = _integer(version, "NpuArch", _UNKNOWN_ARCH)
    return {
        "soc_version": version.get("SoC_version"),
        "short_soc_version": version.get("Short_SoC_version"),
        "npu_arch": None if arch == _UNKNOWN_ARCH else arch,
        "cube_cores": _integer(soc, "ai_core_cnt", 0),
        "vector_cores": _integer(soc, "vector_core_cnt", 0),
        "block_size_bytes": _integer(sections.get("AICoreSpec", {}), "ubblock_size", 32),
        "ffts_plus": soc.get("ffts_mode") == "ffts-plus",
        "mmad_abilities": [f"INST_MMAD_{name.upper()}" for name in _MMAD_ABILITIES.split() if name in tokens],
        "mmad_raw": tokens,
    }
