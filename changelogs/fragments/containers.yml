---
minor_changes:
  - vnpu_layout - with ``cdi`` (``vnpu_cdi`` in inventory) a node keeps a CDI spec, so that Docker, Podman and Compose take
    a chip or a vNPU as ``--device npufleet.ascend/npu=100-vir04``, also in containers that are not root.
    ``cdi_library_path`` makes the spec set ``LD_LIBRARY_PATH``.
  - npu_facts - each vNPU has its ``cdi_name``, and the owner, group and mode of its device node.
  - prepare - installs a program and a one-shot systemd unit that restore vNPUs at boot, also on an A3 and where the driver
    does not replay its boot file. ``prepare_restore_at_boot=false`` removes them.
  - cffi_backend - the option ``restore_at_boot`` installs or removes that program. Without it, only cffi is provided, as before.
breaking_changes:
  - prepare - now also writes ``/opt/npufleet/restore.pyz`` and enables ``npufleet-ascend-restore.service`` on nodes that
    already have cffi, and ``saved`` is true only where that unit or the driver's boot script will replay the boot file. After
    upgrading, run ``npufleet.ascend.prepare`` again on every node, then ``npufleet.ascend.apply``. To do without the unit, set
    ``prepare_restore_at_boot`` to ``false``.
