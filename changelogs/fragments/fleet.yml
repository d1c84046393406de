---
release_summary: >-
  This release is for fleets that are busy: reviewed plans with undo, deferred chips, evictions of only the pods in the
  way, a capacity planner, CDI for containers, restoring at boot, and metrics. To upgrade, read the breaking changes and
  run the ``prepare`` playbook again. It is tested against a simulated driver, and has not run on Ascend hardware.
major_changes:
  - plan - the new playbook and role write ``plan.md`` for review and ``plan.json`` for ``vnpu_plan`` and ``vnpu_undo``, which ``apply`` and ``rollout`` take.
  - apply, rollout - with ``vnpu_on_busy=defer``, chips that a workload holds are left for a later run and the others change.
minor_changes:
  - rollout - the canary is an idle host if there is one. Task files get the host's plan as ``rollout_host_plan``, and the role leaves ``vnpu_result``.
  - apply - a refusal takes a few lines, and ``--diff`` shows the plan of a busy host.
  - export - the table groups hosts with equal layouts.
breaking_changes:
  - >-
    rollout - a host that was begun and not finished is marked on the node, and ``audit`` and ``apply`` fail for it as
    ``unfinished``. Run ``rollout`` again to finish it.
  - >-
    rollout - a failed canary always stops the run, and hosts that were not started fail. To go on past a host that
    cannot pass, leave it out with ``--limit``.
  - >-
    rollout - in your own play, the role refuses a task file whose ``meta`` task could end the whole play. Fail the task
    instead, or use the playbook.
  - >-
    validate - with saved facts it fails for all that ``apply`` would refuse, holders aside, where it said ``not checked``.
    Repair such a host and run ``report`` again, or leave it out with ``--limit``.
  - >-
    report - a host that inventory no longer has stays in ``fleet.json`` with ``in_inventory`` false, and counts nowhere.
    Set ``report_prune=true`` to drop such hosts as before.
  - >-
    audit, report - a healthy host without a layout has the status ``no layout``, not ``ok``; it still passes. A bad variable
    or file has the reason ``invalid_option`` or ``invalid_file``, not ``invalid_layout``. Change scripts that match on these.
  - >-
    all roles - a near miss of one of our variables, such as ``vnpu_max_impcat``, is refused unless the right one is set
    too. Correct the name; if it is your own variable, rename it. A blank ``vnpu_persist`` or ``vnpu_max_impact`` is refused.
  - all playbooks - a run that targets no host fails. Check ``ascend_hosts`` and ``--limit``.
  - >-
    fleet_validate - on its own it sees only the variables of inventory and ``-e``, and refuses a play that sets ``vnpu_``
    variables. Use the ``validate`` role there.
  - >-
    fleet_table - it takes a layout's name from inventory, unless the result comes from the ``vnpu`` role.
  - fleet_survey - it returns ``facts`` in place of ``packed_facts``. Tasks that only pass its result on need no change.
removed_features:
  - The private modules ``rollout_gate``, ``rollout_schedule`` and ``rollout_summary`` are gone. Use the ``rollout`` role.
bugfixes:
  - rollout - works in a play with any ``order``, notifies handlers only for changed hosts, and reports a host whose play a task file ended as unfinished.
  - rollout - plans a host again before it disturbs it, and refuses hosts that share a ``rollout_node_name``.
  - rollout - refuses a task file with an unknown module before any change.
  - rollout - a node with too old a Python fails alone, and a host that is lost in a task file no longer costs the closing table.
  - all playbooks - they work with ``ANSIBLE_STRATEGY`` set to ``free`` or ``host_pinned``.
  - report - runs at the same time lose no host, and the files keep their mode.
  - audit - a run without root gives ``permission``, not ``sick``, and a layout of whole chips beside HAMi gives ``other_manager``.
  - validate - it heeds ``vnpu_override``, and checks the other variables as ``apply`` does.
