---
argument_specs:
  main:
    short_description: Write live vNPUs as host variables
    description:
      - Writes C(host_vars/<host>.yml) with ids pinned, so that applying it changes no vNPU.
    options:
      export_dir:
        description: The folder on the controller that gets C(host_vars).
        type: str
        default: export
      export_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      export_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
