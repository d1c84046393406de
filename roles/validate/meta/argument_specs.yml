---
argument_specs:
  main:
    short_description: Check layouts without contacting a node
    description:
      - Parses every layout in the C(vnpu_*) variables and, given saved facts, plans it for each host.
    options:
      validate_facts:
        description: The path of a C(fleet.json) on the controller.
        type: str
        default: ""
