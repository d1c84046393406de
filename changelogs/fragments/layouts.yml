minor_changes:
  - vnpu_layout - the new option ``plan`` carries out a saved plan, or its undo, and fails with ``stale_plan`` if that would
    destroy or split anything that the plan does not list.
  - vnpu_layout - with ``on_busy=defer``, busy chips are left as they are and listed in ``deferred``, and the others change.
  - vnpu_layout - ``expect_chips`` (``ascend_expect_chips`` in inventory) fails a node that has fewer chips.
  - vnpu_layout, vnpu - the result has the new keys ``drift``, ``workloads`` and ``unfinished_rollout``, and each chip's ``model``.
  - vnpu_layout, vnpu - a run warns when a server with vNPUs mixes cards of different memory sizes or numbers of AI cores.
  - vnpu - ``state=retired`` removes the boot file's lines for a chip that is gone for good.
bugfixes:
  - vnpu_layout - going from one layout to another and back gives the first ids again. Where a vNPU that stays prevents
    an id from having its usual template, the run warns of it.
  - vnpu_layout, vnpu - an A3 on a driver before 26.0 is refused as ``unsupported`` when planning, so check mode and
    ``validate`` show it and ``rollout`` evicts nobody. Its facts list no templates.
  - vnpu_layout - a layout that contains itself, is nested more than 8 levels deep or has more than 1,000,000 characters is
    refused at once.
  - vnpu, vnpu_selftest - errors no longer advise editing a layout, which these modules do not take.
breaking_changes:
  - >-
    vnpu_layout - a node fails with ``chip_unavailable`` while its boot file has vNPUs for a chip that it lacks, even if all
    its cards are gone. To upgrade, put ``{chips: N, ignore: true}`` first in the layout of a node whose chip is away, or
    run the ``vnpu`` module with ``chip=N state=retired`` if the chip is gone for good.
  - >-
    vnpu_layout - a rule that names a chip which the node lacks fails with ``chip_unavailable``, not ``invalid_layout``, and
    now fails on a host without any NPU too. To upgrade, do not give such a layout to hosts that have no NPU.
