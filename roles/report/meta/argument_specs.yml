---
argument_specs:
  main:
    short_description: Write the fleet's page, sheets, metrics and saved facts
    description:
      - Reads every node and changes none. Judges drift by the C(vnpu_*) variables.
      - Writes C(fleet.html), C(vnpus.csv), C(chips.csv), C(fleet.prom) and C(fleet.json).
    options:
      report_dir:
        description: The folder on the controller to write to.
        type: str
        default: report
      report_prune:
        description: Drop the hosts that inventory no longer has from C(fleet.json).
        type: bool
        default: false
      report_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      report_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
      ascend_report_missing:
        description: Physical ids of chips to report when they are missing, even though the layout ignores them.
        type: list
        elements: int
  audit:
    short_description: Fail on any difference from inventory
    description:
      - Fails the hosts with drift, a sick chip or another manager, and those that are unreachable.
    options:
      ascend_report_missing:
        description: Physical ids of chips to report when they are missing, even though the layout ignores them.
        type: list
        elements: int
      report_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      report_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
