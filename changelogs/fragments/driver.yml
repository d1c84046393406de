minor_changes:
  - npu_settings - the new option ``multi_die_policy`` sets whether a container may have a single die of an A3, with a
    warning where the vendor's device plugin will overwrite it.
  - npu_facts - new facts say what a reboot will bring (``device_share_at_boot``, ``multi_die_policy_at_boot``,
    ``boot_file.restored_by``), describe the CDI spec and each vNPU's device node, and list failed calls in ``faults``.
  - npu_facts - all subsets together start the driver's library once, where the ``firmware`` subset started it once a card.
  - node modules - a 950 no longer starts the driver's library twice, and a start that takes over 4 seconds gives a warning.
  - simulator - it can take cards off the PCI bus, fill ``/etc``, and reboot with no vendor replay or with one still running.
breaking_changes:
  - npu_settings - ``device_share`` now lasts across reboots, so the first run reports a change on chips that are shared
    and not saved. Run the ``prepare`` playbook so that it is restored on every kind of card, or give ``persist=false``
    to keep the old behaviour.
bugfixes:
  - npu_settings - both dies of an A3 card are checked for workloads and reported, since the driver switches them together.
  - npu_settings, capability_group - check mode gives the refusals of a real run in a virtual machine or a container, on a
    server in SMP mode, and with a driver that lacks a call.
  - node modules - libdcmi is also found in ``/usr/lib64``, ``/usr/local/lib`` and the other folders that edge boards use,
    and a 950's TLS libraries are loaded where the loader cannot find them.
  - node modules - a change is undone after a crash of the driver's library even if no temporary folder is writable.
  - node modules - a dead die of an A3 with independent dies no longer makes the healthy chip 0 count as lost.
  - node modules - paths in messages no longer start with two slashes.
  - npu_facts - CANN 8.1 is reported with its release number and its components.
