"""Which wheel a node gets."""

import zipfile

import pytest

from ansible_collections.npufleet.ascend.plugins.plugin_utils._prepare import wheels as _wheels

NAMES = {
    "3.7 arm": "cffi-1.15.1-cp37-cp37m-manylinux_2_17_aarch64.manylinux2014_aarch64.whl",
    "3.7 arm, older": "cffi-1.9.1-cp37-cp37m-manylinux2014_aarch64.whl",
    "3.7 x86": "cffi-1.15.1-cp37-cp37m-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    "3.9 arm": "cffi-1.17.1-cp39-cp39-manylinux2014_aarch64.whl",
    "3.9 arm, new glibc": "cffi-2.0.0-cp39-cp39-manylinux_2_34_aarch64.whl",
    "3.11 musl": "cffi-2.0.0-cp311-cp311-musllinux_1_2_aarch64.whl",
    "3.11 mac": "cffi-2.0.0-cp311-cp311-macosx_11_0_arm64.whl",
    "3.14 without the GIL": "cffi-2.0.0-cp314-cp314t-manylinux2014_aarch64.whl",
    "no wheel's name": "cffi-copy.whl",
}
ELF_AARCH64 = 183


@pytest.mark.parametrize(
    ("version", "machine", "glibc", "expected"),
    [
        ("3.7", "aarch64", [2, 28], "3.7 arm"),
        ("3.7", "x86_64", [2, 28], "3.7 x86"),
        ("3.9", "aarch64", [2, 28], "3.9 arm"),
        ("3.9", "aarch64", [2, 34], "3.9 arm, new glibc"),
        ("3.7", "aarch64", [2, 12], None),
        ("3.9", "x86_64", [2, 34], None),
        ("3.11", "aarch64", [2, 38], None),
        ("3.14", "aarch64", [2, 38], None),
    ],
)
def test_the_newest_wheel_that_loads_is_chosen(tmp_path, version, machine, glibc, expected):
    for name in NAMES.values():
        (tmp_path / name).touch()
    chosen = _wheels.choose(tmp_path, {"version": version, "machine": machine, "glibc": glibc})
    assert chosen == (expected and tmp_path / NAMES[expected])


def test_the_download_for_an_aarch64_node_has_aarch64_code_and_happens_once(tmp_path):
    python = {"version": "3.7", "machine": "aarch64", "glibc": [2, 28]}
    wheel = _wheels.download(tmp_path, python)
    with zipfile.ZipFile(wheel) as archive:
        header = archive.read("_cffi_backend.cpython-37m-aarch64-linux-gnu.so")[:20]
    assert (header[:4], int.from_bytes(header[18:], "little")) == (b"\x7fELF", ELF_AARCH64)

    wheel.write_text("kept")
    assert _wheels.download(tmp_path, python).read_text() == "kept"
