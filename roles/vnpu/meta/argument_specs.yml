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
        description: Keep the boot file in step with the vNPUs. With V(false) it is not mended, but the driver may still save to it.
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
      vnpu_on_busy:
        description: With V(defer), chips that a workload holds are left for a later run, and the others change.
        type: str
        default: fail
        choices: [fail, defer]
      vnpu_cdi:
        description: V(true) keeps a CDI spec for containers and V(false) removes it. Unset, one that exists is kept current.
        type: bool
      vnpu_cdi_library_path:
        description: Whether the CDI spec sets C(LD_LIBRARY_PATH). Unset, the spec keeps what it has.
        type: bool
      vnpu_plan:
        description: The path of a C(plan.json) on the controller, to carry out instead of the layouts.
        type: str
      vnpu_undo:
        description: The path of a C(plan.json) on the controller, to take back.
        type: str
      ascend_expect_chips:
        description: How many chips the node should have. A node with fewer is refused.
        type: int
      vnpu_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      vnpu_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
