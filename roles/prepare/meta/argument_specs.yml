---
argument_specs:
  main:
    short_description: Give a node its cffi, and the program that restores its vNPUs at boot
    description:
      - The modules call the Ascend driver through the Python package cffi. This role brings it to a node that lacks it,
        and needs no pip, compiler or network there.
      - It also installs the program that brings a node's vNPUs, the slices of its chips, back after a reboot. Run it
        again after each upgrade of the collection.
    options:
      prepare_wheel_dir:
        description: A folder of cffi wheels on the controller. Without it, the controller runs C(pip download).
        type: str
        default: ""
      prepare_state:
        description: V(absent) removes what this role has installed.
        type: str
        default: present
        choices: [present, absent]
      prepare_restore_at_boot:
        description: Whether to install the restore program and enable its systemd unit. V(false) removes them.
        type: bool
        default: true
      prepare_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
