bugfixes:
  - vnpu_layout, vnpu - a boot file that is a mount point, or that is append-only or in such a folder, is refused with
    ``boot_file``. A driver that cannot write the file is found out before the first destroy.
  - vnpu - a new vNPU that does not fit beside those that the boot file brings back is refused with ``does_not_fit``.
