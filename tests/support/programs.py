"""Programs that the tests marked `system` need."""

import shutil

import pytest


def find(name):
    path = shutil.which(name)
    if not path:
        pytest.fail(f"{name} is not on PATH. Install it, or leave these tests out with -m 'not system'", pytrace=False)
    return path
