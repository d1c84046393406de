"""Write the cffi tables that nodes load, from native/dcmi.h. Run it after any change to that header."""

from __future__ import annotations

import ast
import contextlib
import io
import re
import tempfile
from pathlib import Path

import cffi

REPOSITORY = Path(__file__).resolve().parent.parent
TABLES = REPOSITORY / "plugins/module_utils/_dcmi/tables.py"
HEADER = '''"""cffi's description of native/dcmi.h. Written by tools/generate_tables.py; do not edit."""

from __future__ import annotations

from typing import Any

# Hex, one word for each bytes value: long literals compile faster than many short ones, on every run of a module.
'''


def wrapped(name: str, text: str) -> str:
    lines = "".join(f'    "{text[start : start + 112]}"\n' for start in range(0, len(text), 112))
    return f"{name} = (\n{lines})\n"


def render() -> str:
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"^#.*", "", (REPOSITORY / "native/dcmi.h").read_text(), flags=re.MULTILINE))
    ffi.set_source("dcmi", None)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_python_code(f"{folder}/dcmi.py")
        source = Path(folder, "dcmi.py").read_text()
    call = next(node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    tables = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    structs = ",".join(" ".join(part.hex() for part in struct) for struct in tables["_struct_unions"])
    return f"""{HEADER}{wrapped("_TYPES", tables["_types"].hex())}\
{wrapped("_FUNCTIONS", " ".join(function.hex() for function in tables["_globals"][::2]))}\
{wrapped("_STRUCTS", structs)}
TABLES: dict[str, Any] = {{
    "_version": {tables["_version"]},
    "_types": bytes.fromhex(_TYPES),
    "_globals": tuple(part for word in _FUNCTIONS.split() for part in (bytes.fromhex(word), 0)),
    "_struct_unions": tuple(tuple(map(bytes.fromhex, struct.split())) for struct in _STRUCTS.split(",")),
}}
"""


if __name__ == "__main__":
    TABLES.write_text(render())
