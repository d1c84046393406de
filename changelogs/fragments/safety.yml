bugfixes:
  - vnpu_layout, vnpu - a change is refused with ``boot_file`` before any call, in check mode too, when ``/etc`` is full
    or out of inodes or the driver's lock cannot be made. A disk that fills during a change no longer costs a vNPU or a
    boot line.
  - "vnpu_layout, vnpu - with ``persist: false``, a read-only ``/etc`` is refused whenever the driver itself will write there."
  - vnpu_layout, vnpu - any exception during a change is undone and reported with ``rolled_back``.
  - "vnpu_layout, vnpu - ``override: [in_use]`` is refused before any change if the driver flags a vNPU that would go,
    and a run that takes a device from a holder names that holder."
  - vnpu_layout, vnpu - comments in ``/etc/vnpu.cfg`` keep their place and their bytes, in any encoding.
  - vnpu_layout, vnpu - boot lines that stand twice are drift and are mended on managed chips, and a converged node no
    longer waits while the vendor's boot script retries them.
  - vnpu_layout, vnpu - the device plugin's ``-shareDevCount`` and ``-use310PMixedInsert`` on a 310P, and
    ``-presetVirtualDevice=false`` on any program, are refused with ``other_manager``.
  - holders - an idle privileged container holds a device that it was given under another name, and a privileged
    container of a plain user no longer holds chips because it started before the last one appeared.
  - holders - the compute context of a process that has gone no longer holds a vNPU.
  - holders - ``command`` shows the program and its script or module, never an argument or a control character.
minor_changes:
  - vnpu_layout, vnpu - on an A3, whose driver does not save vNPUs, the modules write the boot lines once ``prepare`` has
    installed the restore unit.
breaking_changes:
  - "vnpu_layout, vnpu - with ``persist: false``, a change is refused if ``/etc/vnpu.cfg`` is not understood and its
    recovery is not off, since the driver edits it and a failed change could not be put back. Repair or remove the file."
  - npu_facts - a vNPU's ``saved`` is false unless something on the node will replay its boot line. Run the ``prepare``
    playbook to install the restore unit.
