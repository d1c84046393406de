"""A child process that has a node's libdcmi loaded through cffi, and calls it on request."""

from __future__ import annotations

import faulthandler
import multiprocessing
import re
from pathlib import Path

from cffi import FFI

AUTOMATIC = 0xFFFFFFFF
LIBRARY = "usr/local/Ascend/driver/lib64/driver/libdcmi.so"

ffi = FFI()
ffi.cdef(re.sub(r"^#.*", "", (Path(__file__).parents[2] / "native/dcmi.h").read_text(), flags=re.MULTILINE))


class New:
    """An argument that the child allocates with ffi.new; its value comes back after the call."""

    def __init__(self, ctype, init=None):
        self.ctype, self.init = ctype, init


def plain(value):
    if not isinstance(value, ffi.CData):
        return value
    ctype = ffi.typeof(value)
    if ctype.kind == "pointer":
        return plain(value[0])
    if ctype.kind == "struct":
        return {name: plain(getattr(value, name)) for name, _ in ctype.fields}
    if ctype.item.cname.endswith("char"):
        return bytes(ffi.buffer(value)).rstrip(b"\0")
    return [plain(item) for item in value]


def _serve(path, pipe):
    faulthandler.disable()
    library = ffi.dlopen(str(path))
    while True:
        function, arguments = pipe.recv()
        if not hasattr(library, function):
            pipe.send(None)
            continue
        values = [ffi.new(each.ctype, each.init) if isinstance(each, New) else each for each in arguments]
        code = getattr(library, function)(*values)
        pipe.send((code, *(plain(value) for value in values if isinstance(value, ffi.CData))))


class Client:
    def __init__(self, node):
        context = multiprocessing.get_context("fork")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(node.root / LIBRARY, theirs))
        self.process.start()
        theirs.close()

    def send(self, function, *arguments):
        self.pipe.send((function, arguments))

    def receive(self):
        assert self.pipe.poll(30), "the library does not answer"
        return self.pipe.recv()

    def __call__(self, function, *arguments):
        """The return code and then each `New` argument, or None if the symbol is missing."""
        self.send(function, *arguments)
        return self.receive()

    def get(self, function, *arguments):
        """The first output of a call that must succeed."""
        code, value, *_ = self(function, *arguments)
        assert code == 0, f"{function} gave {code}"
        return value

    def send_create(self, card, device, template, id=AUTOMATIC, vgroup=AUTOMATIC):
        request = New("struct dcmi_create_vdev_res_stru *", [id, vgroup, template.encode()])
        self.send("dcmi_create_vdevice", card, device, request, New("struct dcmi_create_vdev_out *"))

    def create(self, *arguments):
        self.send_create(*arguments)
        return self.receive()[0]

    def destroy(self, card, device, id):
        return self("dcmi_set_destroy_vdevice", card, device, id)[0]

    def query(self, chip, what, id=0, function="dcmi_get_device_info"):
        """A vNPU query's return code and buffer."""
        subcommand, struct = {
            "vdev": (0, "dcmi_vdev_query_stru"),
            "total": (1, "dcmi_soc_total_resource"),
            "free": (2, "dcmi_soc_free_resource"),
            "activity": (5, "dcmi_vdev_query_stru"),
        }[what]
        size = New("unsigned *", ffi.sizeof(f"struct {struct}"))
        return self(function, *chip, 52, subcommand, New(f"struct {struct} *", [id]), size)[:2]

    def close(self):
        self.process.kill()
        self.process.join()
        self.pipe.close()
