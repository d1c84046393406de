"""Most of a module's run is Python starting and stopping. A module calls `quicken` before its other imports."""

from __future__ import annotations

import gc
import os
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        # Ansible sends sources in a zip file, and zipimport compiles each an extra time just to learn its name.
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"


def quicken() -> None:
    if _Importer not in sys.path_hooks:
        sys.path_hooks.insert(0, _Importer)
        # What is loaded by now lives to the end. The collector need not walk it, at exit or after the fork.
        gc.freeze()
