---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: 'The first release: NPU facts, declarative vNPU layouts, rollouts
        and reports for fleets of Ascend nodes. It is tested against a simulated driver,
        and has not run on Ascend hardware.'
    fragments:
      - 0.1.0.yml
    modules:
      - description: Divide the AI cores of a 310P among processes
        name: capability_group
        namespace: ''
      - description: Give a node the cffi that the other modules need
        name: cffi_backend
        namespace: ''
      - description: Describe nodes in a file that can be shared
        name: fleet_capture
        namespace: ''
      - description: Write a fleet's live vNPUs as host variables
        name: fleet_export
        namespace: ''
      - description: Judge a fleet's facts against inventory, and write the report
        name: fleet_report
        namespace: ''
      - description: Read a node for a report or an export
        name: fleet_survey
        namespace: ''
      - description: Sum up what a layout did to a fleet
        name: fleet_table
        namespace: ''
      - description: Check every host's layouts on the controller
        name: fleet_validate
        namespace: ''
      - description: Take a Kubernetes node through a change of its vNPUs
        name: kubernetes_node
        namespace: ''
      - description: Gather facts about Ascend NPUs
        name: npu_facts
        namespace: ''
      - description: Set the Ascend driver's switches
        name: npu_settings
        namespace: ''
      - description: Decide whether the next batch of a rollout starts
        name: rollout_gate
        namespace: ''
      - description: Cut the hosts that differ into a canary and batches
        name: rollout_schedule
        namespace: ''
      - description: Make the table that ends a rollout
        name: rollout_summary
        namespace: ''
      - description: Create or destroy some vNPUs on one chip
        name: vnpu
        namespace: ''
      - description: Bring a node to a declared layout of vNPUs
        name: vnpu_layout
        namespace: ''
      - description: Try each template on an idle chip, and compare with the catalog
        name: vnpu_selftest
        namespace: ''
    plugins:
      filter:
        - description: Plan a layout against a node's facts
          name: plan
          namespace: null
    release_date: '2027-01-03'
  0.2.0:
    changes:
      breaking_changes:
        - all playbooks - a run that targets no host fails. Check ``ascend_hosts``
          and ``--limit``.
        - all roles - ``vnpu_layouts`` must be a mapping on a host without a layout
          too. If it holds a list of rules, rename it to ``vnpu_layout``.
        - all roles - a near miss of one of our variables, such as ``vnpu_max_impcat``,
          is refused unless the right one is set too. Correct the name; if it is your
          own variable, rename it. A blank ``vnpu_persist`` or ``vnpu_max_impact``
          is refused.
        - all roles - those that contact nodes refuse ``delegate_to``, which applied
          one host's layout to another. To reach a node by another name, set ``ansible_host``.
        - audit, report - a healthy host without a layout has the status ``no layout``,
          not ``ok``; it still passes. A bad variable or file has the reason ``invalid_option``
          or ``invalid_file``, not ``invalid_layout``. Change scripts that match on
          these.
        - export - chips that the host's layout ignores stay ignored, and a host with
          invalid ``vnpu_`` variables fails. To take back a chip that an export of
          0.1.0 ignored, delete that host's file and export again.
        - fleet_survey - it returns ``facts`` in place of ``packed_facts``. Tasks
          that only pass its result on need no change.
        - fleet_table - it takes a layout's name from inventory, unless the result
          comes from the ``vnpu`` role.
        - fleet_validate - on its own it sees only the variables of inventory and
          ``-e``, and refuses a play that sets ``vnpu_`` variables. Use the ``validate``
          role there.
        - make - the demo, the tests and the benchmarks need Python 3.15. Remove ``.venv``
          and run ``make`` with ``PYTHON=python3.15``. Nodes and controllers need
          no newer Python.
        - npu_facts - a vNPU's ``saved`` is false unless something on the node will
          replay its boot line. Run the ``prepare`` playbook to install the restore
          unit.
        - npu_settings - ``device_share`` now lasts across reboots, so the first run
          reports a change on chips that are shared and not saved. Run the ``prepare``
          playbook so that it is restored on every kind of card, or give ``persist=false``
          to keep the old behaviour.
        - prepare - now also writes ``/opt/npufleet/restore.pyz`` and enables ``npufleet-ascend-restore.service``
          on nodes that already have cffi, and ``saved`` is true only where that unit
          or the driver's boot script will replay the boot file. After upgrading,
          run ``npufleet.ascend.prepare`` again on every node, then ``npufleet.ascend.apply``
          with ``-e vnpu_max_impact=none``, which changes no vNPU. To do without the
          unit, set ``prepare_restore_at_boot`` to ``false``.
        - report - a host that inventory no longer has stays in ``fleet.json`` with
          ``in_inventory`` false, and counts nowhere. Set ``report_prune=true`` to
          drop such hosts as before.
        - report, export, fleet_report - an empty ``report_dir``, ``export_dir`` or
          ``dest`` is refused. To judge a fleet without writing files, use ``audit``
          or leave ``dest`` out.
        - rollout - a failed canary always stops the run, and hosts that were not
          started fail. To go on past a host that cannot pass, leave it out with ``--limit``.
        - rollout - a host that was begun and not finished is marked on the node,
          and ``audit`` and ``apply`` fail for it as ``unfinished``. Run ``rollout``
          again to finish it.
        - rollout - in your own play, the role refuses a task file whose ``meta``
          task could end the whole play. Fail the task instead, or use the playbook.
        - 'rollout - under Kubernetes, only the pods that are in the way of the plan
          are evicted, and the others keep running. To drain the whole node as before,
          set ``rollout_evict: node``. Do so if your hooks need an empty node.'
        - rollout, kubernetes_node - ``rollout_drain_args`` and ``drain_args`` refuse
          ``--dry-run``, ``--selector`` and options that are not those of ``kubectl
          drain`` itself. Move options such as ``--context`` to ``rollout_kubectl``
          or ``kubectl``.
        - validate - with saved facts it fails for all that ``apply`` would refuse,
          holders aside, where it said ``not checked``. Repair such a host and run
          ``report`` again, or leave it out with ``--limit``.
        - vnpu_layout - a layout is refused if it would destroy a vNPU while a rule
          misses that chip by a slip, such as an unknown ``model`` or a place after
          a rule without selectors. Correct the rule; give a model that is newer than
          this release a wildcard.
        - 'vnpu_layout - a node fails with ``chip_unavailable`` while its boot file
          has vNPUs for a chip that it lacks, even if all its cards are gone. To upgrade,
          put ``{chips: N, ignore: true}`` first in the layout of a node whose chip
          is away, or run the ``vnpu`` module with ``chip=N state=retired`` if the
          chip is gone for good.'
        - vnpu_layout - a rule that names a chip which the node lacks fails with ``chip_unavailable``,
          not ``invalid_layout``, and now fails on a host without any NPU too. To
          upgrade, do not give such a layout to hosts that have no NPU.
        - 'vnpu_layout, vnpu - with ``persist: false``, a change is refused if ``/etc/vnpu.cfg``
          is not understood and its recovery is not off, since the driver edits it
          and a failed change could not be put back. Repair or remove the file.'
      bugfixes:
        - all playbooks - they work with ``ANSIBLE_STRATEGY`` set to ``free`` or ``host_pinned``.
        - all roles - they work where ``when`` skips the play's first host, and refuse
          a ``run_once`` that would give every host the first one's facts or plan.
        - audit - a run without root gives ``permission``, not ``sick``, and a layout
          of whole chips beside HAMi gives ``other_manager``.
        - audit, report - a sick chip no longer hides that another is missing.
        - export - a card that has left the bus is still reported by ``audit`` and
          ``report``, through the new variable ``ascend_report_missing`` in the written
          file.
        - export - a node is refused while its vNPUs are being restored after a boot
          or changed by another run, since applying that export destroyed the rest.
          The new fact ``changing`` says so.
        - export - later steps of the same playbook refuse a host whose new file Ansible
          has not read, instead of using the old layout.
        - holders - ``command`` shows the program and its script or module, never
          an argument or a control character.
        - holders - an idle privileged container holds a device that it was given
          under another name, and a privileged container of a plain user no longer
          holds chips because it started before the last one appeared.
        - holders - the compute context of a process that has gone no longer holds
          a vNPU.
        - kubernetes_node - reports ``changed`` only when it changed something, or
          in check mode would.
        - node modules - a change is undone after a crash of the driver's library
          even if no temporary folder is writable.
        - node modules - a dead die of an A3 with independent dies no longer makes
          the healthy chip 0 count as lost.
        - node modules - libdcmi is also found in ``/usr/lib64``, ``/usr/local/lib``
          and the other folders that edge boards use, and a 950's TLS libraries are
          loaded where the loader cannot find them.
        - node modules - paths in messages no longer start with two slashes.
        - npu_facts - CANN 8.1 is reported with its release number and its components.
        - npu_settings - both dies of an A3 card are checked for workloads and reported,
          since the driver switches them together.
        - npu_settings, capability_group - check mode gives the refusals of a real
          run in a virtual machine or a container, on a server in SMP mode, and with
          a driver that lacks a call.
        - report - devices on a sick chip, or of a host that was not read in the last
          day or at the last attempt, count as unavailable and not as idle.
        - report - lost chips count among the sick, a host that is sick and drifted
          counts as both, and an entry that is more than a day old is not ``ok``.
        - report - runs at the same time lose no host, and the files keep their mode.
        - report - the filter ``infer1`` no longer matches ``infer10``. Write ``infer1*``
          for both.
        - report - the vNPUs of a split chip that a process uses through no known
          vNPU count as in use, on the page and in ``vnpus.csv``.
        - rollout - a correct node no longer stays cordoned because a chip that did
          not change is sick, or because the device plugin shares chips. Counts such
          as ``1k`` are understood.
        - rollout - a device plugin that runs as a static pod or without a controller
          is refused before the node changes, since deleting its pod would not restart
          it.
        - rollout - a host is refused if its Kubernetes node is another machine, as
          its boot id shows, or is named by a host that ``--limit`` leaves out.
        - rollout - a node with too old a Python fails alone, and a host that is lost
          in a task file no longer costs the closing table.
        - rollout - a play's ``ignore_errors`` no longer lets a host go on past a
          failed task of yours.
        - rollout - plans a host again before it disturbs it, and refuses hosts that
          share a ``rollout_node_name``.
        - rollout - refuses a task file with an unknown module before any change.
        - rollout - works in a play with any ``order``, notifies handlers only for
          changed hosts, and reports a host whose play a task file ended as unfinished.
        - validate - it heeds ``vnpu_override``, and checks the other variables as
          ``apply`` does.
        - vnpu - ``count=1`` with ``state=absent`` is refused like any other count.
          It removed every vNPU of the template.
        - vnpu - a new vNPU that does not fit beside those that the boot file brings
          back is refused with ``does_not_fit``.
        - vnpu, vnpu_selftest - errors no longer advise editing a layout, which these
          modules do not take.
        - vnpu_layout - a layout that contains itself, is nested more than 8 levels
          deep or has more than 1,000,000 characters is refused at once.
        - vnpu_layout - going from one layout to another and back gives the first
          ids again. Where a vNPU that stays prevents an id from having its usual
          template, the run warns of it.
        - 'vnpu_layout, vnpu - ``override: [in_use]`` is refused before any change
          if the driver flags a vNPU that would go, and a run that takes a device
          from a holder names that holder.'
        - vnpu_layout, vnpu - a boot file that is a mount point, or that is append-only
          or in such a folder, is refused with ``boot_file``. If the driver alone
          cannot write the file, the change stops and is undone.
        - vnpu_layout, vnpu - a change is refused with ``boot_file`` before any call,
          in check mode too, when ``/etc`` is full or out of inodes or the driver's
          lock cannot be made. A disk that fills during a change no longer costs a
          vNPU or a boot line.
        - vnpu_layout, vnpu - an A3 on a driver before 26.0 is refused as ``unsupported``
          when planning, so check mode and ``validate`` show it and ``rollout`` evicts
          nobody. Its facts list no templates.
        - vnpu_layout, vnpu - any exception during a change is undone and reported
          with ``rolled_back``.
        - vnpu_layout, vnpu - boot lines that stand twice are drift and are mended
          on managed chips, and a converged node no longer waits while the vendor's
          boot script retries them.
        - vnpu_layout, vnpu - comments in ``/etc/vnpu.cfg`` keep their place and their
          bytes, in any encoding.
        - vnpu_layout, vnpu - the device plugin's ``-shareDevCount`` and ``-use310PMixedInsert``
          on a 310P, and ``-presetVirtualDevice=false`` on any program, are refused
          with ``other_manager``.
        - 'vnpu_layout, vnpu - with ``persist: false``, a read-only ``/etc`` is refused
          whenever the driver itself will write there.'
      major_changes:
        - apply, rollout - with ``vnpu_on_busy=defer``, chips that a workload holds
          are left for a later run and the others change.
        - plan - the new playbook and role write ``plan.md`` for review and ``plan.json``
          for ``vnpu_plan`` and ``vnpu_undo``, which ``apply`` and ``rollout`` take.
      minor_changes:
        - apply - a refusal takes a few lines, and ``--diff`` shows the plan of a
          busy host.
        - apply, rollout, plan, validate - a host that needs no change but has lost
          a chip is shown as ``sick``, not ``ok``, unless its layout ignores that
          chip. It still passes. The modules return ``lost_chips``.
        - audit, report - an error that several chips of a host share is said once,
          and a lost chip is named by its id.
        - capacity - a new role and playbook that totals a fleet's devices by their
          real memory, and turns ``capacity_wanted`` into layouts that stop no workload
          and give up the fewest devices. It needs ``highspy`` on the controller.
        - cffi_backend - the option ``restore_at_boot`` installs or removes the program
          that restores vNPUs at boot. Without it, only cffi is provided, as before.
        - export - the table groups hosts with equal layouts.
        - export - writes ``vnpu.yml`` into a host's folder of variables. For a host
          with a file of its own, it says how to make that a folder.
        - kubernetes_node - the step ``cordon``, the options ``planned``, ``evict``
          and ``whole_resource``, and the result ``evicted`` are new.
        - node modules - a 950 no longer starts the driver's library twice, and a
          start that takes over 4 seconds gives a warning.
        - npu_facts - all subsets together start the driver's library once, where
          the ``firmware`` subset started it once a card.
        - npu_facts - each vNPU has its ``cdi_name``, and the owner, group and mode
          of its device node.
        - npu_facts - new facts say what a reboot will bring (``device_share_at_boot``,
          ``multi_die_policy_at_boot``, ``boot_file.restored_by``), describe the CDI
          spec and each vNPU's device node, and list failed calls in ``faults``.
        - npu_settings - the new option ``multi_die_policy`` sets whether a container
          may have a single die of an A3, with a warning where the vendor's device
          plugin will overwrite it.
        - prepare - installs a program and a one-shot systemd unit that restore vNPUs
          at boot, also on an A3 and where the driver does not replay its boot file.
          ``prepare_restore_at_boot=false`` removes them.
        - report - ``fleet.html`` shows each vNPU's id, memory and holders, what each
          drifted chip has and should have, the age of the data, and why a host could
          not be read. It works on a phone, by keyboard, in a dark theme and in print.
        - report - ``fleet.prom`` holds metrics for node_exporter's textfile collector,
          and ``extras/prometheus/alerts.yml`` has alert rules for them.
        - report - ``vnpus.csv`` gains the columns ``state`` and ``holder``, and the
          new ``chips.csv`` has a row for each chip.
        - report - the page's filter finds vNPU ids, pids, commands, containers and
          idle devices. The totals follow it, and it is kept in the page's address.
        - rollout - ``--check`` lists the pods that would be evicted.
        - rollout - ``rollout_whole_resource`` names the resource of a whole chip,
          where the device plugin has renamed it.
        - rollout - nobody is evicted from a node if the change would be refused all
          the same, because a holder is no pod, or is a static pod or a DaemonSet's.
        - rollout - the canary is an idle host if there is one. Task files get the
          host's plan as ``rollout_host_plan``, and the role leaves ``vnpu_result``.
        - simulator - it can take cards off the PCI bus, fill ``/etc``, and reboot
          with no vendor replay or with one still running.
        - vnpu - ``state=retired`` removes the boot file's lines for a chip that is
          gone for good.
        - vnpu_layout - ``expect_chips`` (``ascend_expect_chips`` in inventory) fails
          a node that has fewer chips.
        - vnpu_layout - the new option ``plan`` carries out a saved plan, or its undo,
          and fails with ``stale_plan`` if that would destroy or split anything that
          the plan does not list.
        - vnpu_layout - with ``cdi`` (``vnpu_cdi`` in inventory) a node keeps a CDI
          spec, so that Docker, Podman and Compose take a chip or a vNPU as ``--device
          npufleet.ascend/npu=100-vir04``, also in containers that are not root. ``cdi_library_path``
          makes the spec set ``LD_LIBRARY_PATH``.
        - vnpu_layout - with ``on_busy=defer``, busy chips are left as they are and
          listed in ``deferred``, and the others change.
        - vnpu_layout, vnpu - a run warns when a server with vNPUs mixes cards of
          different memory sizes or numbers of AI cores.
        - vnpu_layout, vnpu - on an A3, whose driver does not save vNPUs, the modules
          write the boot lines once ``prepare`` has installed the restore unit.
        - vnpu_layout, vnpu - the result has the new keys ``drift``, ``workloads``
          and ``unfinished_rollout``, and each chip's ``model``.
      release_summary: 'This release is for fleets that are busy: reviewed plans with
        undo, deferred chips, evictions of only the pods in the way, a capacity planner,
        CDI for containers, restoring at boot, and metrics. It is tested against a
        simulated driver, and has not run on Ascend hardware.


        To upgrade, read the breaking changes below, install the release, and then:


        1. Run ``validate``, and correct what it refuses.

        2. Run ``prepare``, which installs the program that restores vNPUs at boot.

        3. Run ``apply`` with ``-e vnpu_max_impact=none``. It mends the boot files
        and changes no vNPU, so a host with a pending change is refused.

        4. Run ``audit``. Ignore or retire each chip that it reports as missing.

        '
      removed_features:
        - The private modules ``rollout_gate``, ``rollout_schedule`` and ``rollout_summary``
          are gone. Use the ``rollout`` role.
    fragments:
      - capacity.yml
      - containers.yml
      - driver.yml
      - fleet.yml
      - kubernetes.yml
      - layouts.yml
      - missing-cards.yml
      - node-checks.yml
      - report.yml
      - safety.yml
    modules:
      - description: Internal step of the roles, for the whole fleet
        name: fleet_step
        namespace: ''
      - description: Internal step of the roles, for one host
        name: host_step
        namespace: ''
    release_date: '2027-01-04'
