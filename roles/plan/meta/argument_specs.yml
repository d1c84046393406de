---
argument_specs:
  main:
    short_description: Write a plan to review, apply and undo
    description:
      - Works out what the C(vnpu_*) variables would change on each host, and writes C(plan.md) and C(plan.json).
      - It changes no node.
    options:
      plan_dir:
        description: The folder on the controller to write to.
        type: str
        default: plan
      plan_facts:
        description: The path of a C(fleet.json) on the controller. With it, no node is contacted.
        type: str
        default: ""
      plan_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      plan_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
