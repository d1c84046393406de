"""The declarations against layouts measured from the vendor's header, and the tables against the declarations."""

import json
import re
import runpy
from pathlib import Path

import _cffi_backend
import cffi
import pytest

from ansible_collections.npufleet.ascend.plugins.module_utils._dcmi.codes import NAMES
from ansible_collections.npufleet.ascend.plugins.module_utils._dcmi.tables import TABLES
from npusim import build

REPOSITORY = Path(__file__).resolve().parents[2]
ABI = json.loads((REPOSITORY / "tests/data/abi.json").read_text())
FFI = _cffi_backend.FFI("dcmi", **TABLES)
HEADER = (REPOSITORY / "native/dcmi.h").read_text()


def declared(c_type):
    return FFI.typeof(re.sub(r"enum \w+", "int", c_type).replace("union", "unsigned char[16]"))


@pytest.mark.parametrize("generator, output", [("generate_tables", "TABLES"), ("generate_hardware_page", "PAGE")])
def test_generated_files_are_current(generator, output):
    tool = runpy.run_path(str(REPOSITORY / f"tools/{generator}.py"))
    assert tool[output].read_text() == tool["render"](), "run `make generated`"


def test_all_that_is_declared_was_measured():
    assert set(re.findall(r"^int (\w+)\(", HEADER, re.MULTILINE)) == set(ABI["functions"])
    assert set(FFI.list_types()[1]) == set(ABI["structs"])


@pytest.mark.parametrize("name", ABI["structs"])
def test_struct_has_the_measured_layout(name):
    measured, struct = ABI["structs"][name], FFI.typeof(f"struct {name}")
    assert (FFI.sizeof(struct), FFI.alignof(struct)) == (measured["size"], measured["align"])
    assert [(field, each.type, each.offset, FFI.sizeof(each.type)) for field, each in struct.fields] == [
        (field, declared(c_type), offset, size)
        for field, c_type, offset, size in measured["fields"]
        if "." not in field
    ]


def test_prototypes_are_the_measured_ones():
    library = FFI.dlopen(str(build.library([])), cffi.FFI().RTLD_LAZY)
    for name, parameters in ABI["functions"].items():
        function = FFI.typeof(getattr(library, name))
        assert (function.result, list(function.args)) == (declared("int"), list(map(declared, parameters))), name


def test_every_return_code_has_the_vendors_name():
    assert {"DCMI_OK": 0, **{f"DCMI_ERR_CODE_{name}": code for code, name in NAMES.items()}} == ABI["return_codes"]
