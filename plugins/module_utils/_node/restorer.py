"""Who will bring the saved vNPUs back after a reboot."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Literal

UNIT = "npufleet-ascend-restore.service"


def restored_by(root: str) -> Literal["unit", "driver"] | None:
    return (
        "unit" if os.path.lexists(os.path.join(root, "etc/systemd/system/multi-user.target.wants", UNIT)) else "driver"
    )
