"""Follows a guide as a reader would."""

import os
import re

from support.fleet import REPOSITORY

GUIDES = REPOSITORY / "docs/guides"


class Guide:
    def __init__(self, fleet, page):
        self.fleet = fleet
        self.blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        fleet.env["PATH"] = os.pathsep.join([str(fleet.folder / "bin"), str(fleet.programs), fleet.env["PATH"]])

    def step(self, fails=False):
        """Follows the page to the end of its next block of commands, and gives their output."""
        self.fleet.write_inventory()
        while self.blocks[0][0] == "yaml":
            text = self.blocks.pop(0)[1]
            self.fleet.write(text.split()[1], text)  # its first line is a comment with its path
        return self.fleet.execute(["sh", "-ec", self.blocks.pop(0)[1]], fails)
