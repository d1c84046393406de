bugfixes:
  - vnpu_layout, vnpu - a boot file that is a mount point, or that is append-only or in such a folder, is refused with
    ``boot_file``. If the driver alone cannot write the file, the change stops and is undone.
  - vnpu - a new vNPU that does not fit beside those that the boot file brings back is refused with ``does_not_fit``.
