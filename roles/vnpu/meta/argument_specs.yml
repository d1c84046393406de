---
argument_specs:
  main:
    short_description: Bring each node to its layout of vNPUs
    description:
      - Runs M(npufleet.ascend.vnpu_layout) once on each host, and registers its result as C(vnpu_result).
    options:
      vnpu_layout:
        description: A name in O(vnpu_layouts), or a list of rules. A host without one is left alone.
        type: raw
      vnpu_layouts:
        description: Layouts by name.
        type: raw
      vnpu_persist:
        description: Whether the vNPUs come back after a reboot.
        type: bool
        default: true
      vnpu_max_impact:
        description: Refuse a plan of a higher impact.
        type: str
        default: disruptive
        choices: [none, additive, disruptive]
      vnpu_override:
        description: Checks to skip, of V(in_use) and V(other_manager).
        type: list
        default: []
        elements: str
      vnpu_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      vnpu_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
