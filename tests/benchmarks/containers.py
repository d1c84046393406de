"""What `prepare` costs on prepared nodes, and the restore program at a boot with nothing missing."""

import statistics

from benchmarks.timing import TimedFleet, timed

from support.restore import install, restore


def rows(scratch, smoke):
    size, rounds = (1, 1) if smoke else (20, 3)
    fleet = TimedFleet(scratch, size).fill()
    for node in fleet.nodes.values():
        install(node)
    times = fleet.medians(rounds, "prepare")
    ping, seconds = times["ping.yml"], times["prepare"]
    yield f"prepare, converged, {size} local nodes", seconds / ping, f"{seconds:.2f} s, ping {ping:.2f} s"

    node.clear_calls()
    seconds = statistics.median(timed(restore, node) for _round in range(rounds))
    inits = sum(call["function"] == "dcmi_init" for call in node.calls()) / rounds
    yield "driver initialisations of the restore program, 32 vNPUs and none missing", inits, f"{seconds:.2f} s in all"
