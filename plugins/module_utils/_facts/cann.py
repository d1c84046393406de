"""CANN's versions and platform data, from its files alone: an ACL call could occupy a device."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any, Iterator

from .._files import list_folder, read_pairs, read_text
from .._node.identity import family_name

if TYPE_CHECKING:
    from .._planning.detail_shapes import Cann, Platform
    from .._planning.shapes import Facts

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
    """Folders that may hold an installation, and whether each stands for the one in use."""
    if os.environ.get("ASCEND_HOME_PATH"):
        yield os.path.join(root, os.environ["ASCEND_HOME_PATH"].strip("/")), True
    named = read_pairs(f"{root}/etc/Ascend/ascend_cann_install.info")
    places = [named[key].rstrip("/") for key in ("Install_Path", "Toolkit_InstallPath") if named.get(key)]
    # Each names the base, a package's folder in it, or a version's folder in that.
    places = [place.rsplit("/", levels)[0] for place in places for levels in range(3)]
    bases = [os.path.join(root, place.lstrip("/")) for place in ("/usr/local/Ascend", *places)]
    for base in dict.fromkeys([*bases, os.path.join(root, os.path.expanduser("~/Ascend").lstrip("/"))]):
        yield from ((f"{base}/{name}", name == "cann") for name in sorted(list_folder(base)) if name.startswith("cann"))
        for package in _PACKAGES:
            yield from (
                (f"{base}/{package}/{name}", name == "latest") for name in sorted(list_folder(f"{base}/{package}"))
            )


def _components(folder: str) -> dict[str, str]:
    shared = f"{folder}/share/info"
    listed = {name: read_pairs(f"{shared}/{name}/version.info").get("Version") for name in list_folder(shared)}
    running = re.findall(r"(?m)^([\w-]+)_running_version=\[(?:.*:)?(.+)\]", read_text(f"{folder}/version.cfg"))
    return {name.replace("-", "_"): version for name, version in [*running, *listed.items()] if version}


def _runtime_version(folder: str) -> str | None:
    """Up to CANN 8.3, `Version` is an internal number, and the release is the name of the folder."""
    info = read_pairs(f"{folder}/runtime/version.info")
    return info["version_dir"] if re.match(r"\d+\.\d", info.get("version_dir", "")) else info.get("Version")


def _installation(root: str, folder: str) -> Cann | None:
    info: dict[str, str] = {}
    for arch in (f"{folder}/{name}" for name in _ARCH_FOLDERS):
        for name in sorted(list_folder(arch)):
            if not info and re.fullmatch(r"ascend_(toolkit|nnae|nnrt)_install\.info", name):
                info = read_pairs(f"{arch}/{name}")
    components = _components(folder)
    version = info.get("version") or components.get("runtime") or _runtime_version(folder)
    if not version:
        return None
    parts = re.fullmatch(r"(\d+)\.(\d+)(?:\.(\d+))?[.-]?(.*)", version)
    major, minor, patch = (int(parts[place]) if parts and parts[place] else None for place in (1, 2, 3))
    return {
        "path": "/" + os.path.relpath(folder, root),
        "package": info.get("package_name"),
        "version": version,
        "major": major,
        "minor": minor,
        "patch": patch,
        "suffix": (parts[4] or None) if parts else None,
        "components": components,
        "active": False,
    }


def _rank(cann: Cann) -> tuple[Any, ...]:
    """8.0.RC2 comes before 8.0.RC3, 8.0.0-beta.1 and 8.0.0."""
    numbers = [-1 if number is None else number for number in (cann["major"], cann["minor"], cann["patch"])]
    return cann["active"], numbers, cann["suffix"] is None, cann["suffix"] or ""


def _find_installations(root: str) -> list[Cann]:
    """The one in use first, then the newest."""
    found: dict[str, Cann] = {}
    links = []
    for path, is_current in _candidates(root):
        folder = _follow(root, path)
        installation = found.get(folder) or _installation(root, folder)
        if installation and is_current:
            links.append((folder, installation))
        elif installation:
            found[folder] = installation
    for position, (folder, installation) in enumerate(links):
        # Up to CANN 8.3, `latest` is a folder of links into the version beside it, with a version.cfg of its own.
        beside = (each for path, each in found.items() if os.path.dirname(path) == os.path.dirname(folder))
        same = next((each for each in beside if each["version"] == installation["version"]), None)
        target = found.get(folder) or same or found.setdefault(folder, installation)
        target["active"] |= position == 0
        target["components"] = {**installation["components"], **target["components"]}
    return sorted(found.values(), key=_rank, reverse=True)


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


def _platform_files(root: str, installations: list[Cann], model: str) -> Iterator[str]:
    names = [f"Ascend{model}"]
    if model.startswith("950"):
        names.append(f"Ascend910_{model.partition('_')[2]}")  # as older releases name it
    for installation in installations:
        for folder in (*_ARCH_FOLDERS, "compiler"):
            yield from (f"{root}{installation['path']}/{folder}/data/platform_config/{name}.ini" for name in names)


def _platform(root: str, installations: list[Cann], model: str, errors: list[str]) -> Platform | None:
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


def add_cann(root: str, facts: Facts) -> None:
    facts["cann"] = installations = _find_installations(root)
    platforms: dict[str, Platform | None] = {}
    for chip in facts["chips"]:
        model = chip["model"]
        # Without its variant, an A3's or a 910B's name is one that CANN gives to a first-generation 910.
        misleading = model == "910" or family_name(None, model) not in (None, chip["family"])
        if model and not misleading and model not in platforms:
            platforms[model] = _platform(root, installations, model, facts["errors"])
        chip["platform"] = None if misleading else platforms.get(model or "")
