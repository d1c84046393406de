"""Facts held compressed. As Python objects, those of 1,000 nodes take more memory than all the rest of Ansible."""

from __future__ import annotations

import base64
import json
import zlib
from collections import UserDict
from typing import Any


def pack(value: Any) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode(), 1)).decode()


def unpack(text: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(text)))


class PackedDict(UserDict):
    """Each look-up gives a new copy of the value. `data` has the packed ones."""

    def __getitem__(self, key: str) -> Any:
        return unpack(self.data[key])

    def __setitem__(self, key: str, value: Any) -> None:
        self.data[key] = pack(value)
