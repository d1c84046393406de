"""How long the restore program waits. Container engines start only after it, so each wait has an end."""

from __future__ import annotations

CALL_SECONDS = 60  # for one call to the driver; the others are multiples of this
START_WAIT = 3  # for the node's lock, for the driver, and for the vendor's replay
LATE_CHIP_WAIT = 1
PAUSE = 1 / 20
RUN_LIMIT = 10
