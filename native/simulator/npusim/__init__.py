"""Simulated Ascend nodes: folders that hold a working libdcmi and the files of a real node."""

from .errors import SimulatorError
from .machine import load_machine, machine_names
from .node import Node

__all__ = ["Node", "SimulatorError", "load_machine", "machine_names"]
