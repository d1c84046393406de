"""Makes the checkout importable as a collection, and gives tests simulated nodes."""

import contextlib
import itertools
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from npusim import Node

REPOSITORY = Path(__file__).resolve().parent.parent
LINK = REPOSITORY / ".cache/collections/ansible_collections/npufleet/ascend"
LINK.parent.mkdir(parents=True, exist_ok=True)
with contextlib.suppress(FileExistsError):
    LINK.symlink_to("../../../..")
sys.path.insert(0, str(LINK.parents[2]))
os.umask(0o022)

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
pytest.register_assert_rewrite("support")


@pytest.fixture
def make_node(tmp_path):
    """make_node("910b4", chips=2) gives a new simulated node."""
    numbers = itertools.count()
    return lambda machine, **options: Node.create(tmp_path / f"node{next(numbers)}", machine, **options)


@pytest.fixture
def fleet(tmp_path):
    from support.fleet import Fleet

    return Fleet(tmp_path)


@pytest.fixture
def guide(fleet, request):
    """The page that the test is named for, which it must follow to the end."""
    from support.guides import GUIDES, Guide

    page = Guide(fleet, GUIDES / f"{request.node.name[len('test_') :].replace('_', '-')}.md")
    yield page
    assert page.blocks == []
