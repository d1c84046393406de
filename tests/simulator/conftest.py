from __future__ import annotations

import itertools

import pytest
from simulator.client import Client

from npusim import Node


@pytest.fixture
def make(tmp_path):
    """Makes a node; takes the arguments of Node.create."""
    numbers = itertools.count()
    return lambda machine, **options: Node.create(tmp_path / f"node{next(numbers)}", machine, **options)


@pytest.fixture
def connect():
    """Starts a process with a node's library loaded and, unless `init` is None, initialised."""
    clients = []

    def start(node, init="dcmi_init"):
        clients.append(Client(node))
        if init:
            assert clients[-1](init) == (0,)
        return clients[-1]

    yield start
    for client in clients:
        client.close()
