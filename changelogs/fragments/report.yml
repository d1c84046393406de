---
minor_changes:
  - report - ``fleet.html`` shows each vNPU's id, memory and holders, what each drifted chip has and should have, the age
    of the data, and why a host could not be read. It works on a phone, by keyboard, in a dark theme and in print.
  - report - the page's filter finds vNPU ids, pids, commands, containers and idle devices. The totals follow it, and it
    is kept in the page's address.
  - report - ``vnpus.csv`` gains the columns ``state`` and ``holder``, and the new ``chips.csv`` has a row for each chip.
  - report - ``fleet.prom`` holds metrics for node_exporter's textfile collector, and ``extras/prometheus/alerts.yml``
    has alert rules for them.
  - audit, report - an error that several chips of a host share is said once, and a lost chip is named by its id.
bugfixes:
  - report - devices on a sick chip, or of a host that was not read in the last day or at the last attempt, count as
    unavailable and not as idle.
  - report - the vNPUs of a split chip that a process uses through no known vNPU count as in use, on the page and in
    ``vnpus.csv``.
  - report - lost chips count among the sick, a host that is sick and drifted counts as both, and an entry that is more
    than a day old is not ``ok``.
  - report - the filter ``infer1`` no longer matches ``infer10``. Write ``infer1*`` for both.
