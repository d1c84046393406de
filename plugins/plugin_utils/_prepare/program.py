"""Packing the restore program: its entry point in the node code, and each file that this imports."""

from __future__ import annotations

import base64
import io
import posixpath
import re
import zipfile
import zlib
from pathlib import Path

_NODE_CODE = Path(__file__).parents[2] / "module_utils"
_PACKAGE = "npufleet_ascend"
_MAIN = f"import sys\n\nfrom {_PACKAGE}._restore.program import main\n\nsys.exit(main())\n"
# An import that is indented is there for the type checker.
_IMPORT = re.compile(rb"^from \.(\.*)([\w.]+) import", re.MULTILINE)


def _collect(name: str, sources: dict[str, bytes]) -> None:
    sources[name] = (_NODE_CODE / name).read_bytes()
    for dots, module in _IMPORT.findall(sources[name]):
        steps = [posixpath.dirname(name), *[".."] * len(dots), *module.decode().split(".")]
        imported = f"{posixpath.normpath(posixpath.join(*steps))}.py"
        if imported not in sources:
            _collect(imported, sources)


def pack() -> bytes:
    """The same bytes from every controller: no times, and no compression, which differs between builds of zlib."""
    sources: dict[str, bytes] = {}
    _collect("_restore/program.py", sources)
    sources.update({posixpath.join(posixpath.dirname(name), "__init__.py"): b"" for name in list(sources)})
    files = {"__main__.py": _MAIN.encode(), **{f"{_PACKAGE}/{name}": source for name, source in sources.items()}}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return packed.getvalue()


def as_argument() -> str:
    """As a module's argument, the program needs no transfer of its own, so `prepare` stays one module run."""
    return base64.b64encode(zlib.compress(pack(), 1)).decode()
