---
argument_specs:
  main:
    short_description: Give a node its cffi
    description:
      - Leaves a node that has cffi alone. Needs no pip, compiler or network on the node.
    options:
      prepare_wheel_dir:
        description: A folder of cffi wheels on the controller. Without it, the controller runs C(pip download).
        type: str
        default: ""
      prepare_state:
        description: V(absent) removes what this role has unpacked.
        type: str
        default: present
        choices: [present, absent]
      prepare_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
