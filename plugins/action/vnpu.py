# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._fleet.node_action import NodeAction


class ActionModule(NodeAction):
    """Runs the module of the same name."""
