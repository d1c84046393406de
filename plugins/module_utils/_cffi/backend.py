"""cffi's compiled half, which is all that a node needs: the system's, or the copy that `prepare` unpacks."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType

from .._errors import AscendError, Reason
from .._files import check_trusted

PREPARED = "opt/npufleet/cffi"


def prepared_folder(root: str) -> str:
    """Named for this Python, so that an upgraded one never loads another's build."""
    return os.path.join(root, PREPARED, f"{sys.implementation.cache_tag}-{os.uname().machine}")


def import_backend(root: str) -> ModuleType:
    try:
        return importlib.import_module("_cffi_backend")
    except ImportError:
        folder = prepared_folder(root)
    check_trusted(
        root, [os.path.join(top, name) for top, folders, files in os.walk(folder) for name in folders + files]
    )
    if os.path.isdir(folder):
        sys.path.append(folder)
    try:
        return importlib.import_module("_cffi_backend")
    except ImportError as error:
        raise AscendError(
            Reason.CFFI_MISSING,
            f"{sys.executable} has no cffi ({error}). Run `ansible-playbook npufleet.ascend.prepare`, "
            "or install the system's python3-cffi package",
        ) from None
