---
# Alert rules for the fleet.prom that the report playbook writes. docs/report.md explains them.
#
# What was read more than a day ago raises no alert but a ticket about its age. Until then a host that cannot be read
# keeps its pages, since losing sight of a fault does not mend it.
groups:
  - name: npufleet-pages
    rules:
      - alert: NpuChipSick
        expr: |
          npufleet_chips{health!~"ok|unknown|lost"} > 0
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.host }} has {{ $value }} {{ $labels.model }} chip(s) whose health is {{ $labels.health }}"

      - alert: NpuChipLost
        expr: |
          npufleet_chips{health="lost"} > 0
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        labels:
          severity: page
        annotations:
          summary: "The driver on {{ $labels.host }} has lost {{ $value }} chip(s)"

      # A card with no vNPUs that leaves the PCI bus is missed only by inventory.
      - alert: NpuChipMissing
        expr: |
          (npufleet_host_findings{kind="chip_unavailable"} > 0 or npufleet_host_last_findings{kind="chip_unavailable"} > 0)
          unless on (instance, host) npufleet_chips{health="lost"} > 0
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.host }} lacks a chip that inventory expects"

      - alert: NpuDriverDown
        expr: |
          (npufleet_host_findings{kind="sick"} > 0 or npufleet_host_last_findings{kind="sick"} > 0)
          unless on (instance, host) npufleet_chips{health!~"ok|unknown"} > 0
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        labels:
          severity: page
        annotations:
          summary: "The NPU driver on {{ $labels.host }} is missing or does not answer"

      # A rollout that is still running also marks the hosts of its batch.
      - alert: NpuRolloutUnfinished
        expr: |
          (npufleet_host_findings{kind="unfinished"} > 0 or npufleet_host_last_findings{kind="unfinished"} > 0)
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        for: 30m
        labels:
          severity: page
        annotations:
          summary: "A rollout began {{ $labels.host }} and did not finish it"

  - name: npufleet-tickets
    rules:
      - alert: NpuHostDrifted
        expr: |
          (npufleet_host_findings{kind="drifted"} > 0 or npufleet_host_last_findings{kind="drifted"} > 0)
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        for: 1h
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.host }} differs from its layout"

      - alert: NpuLayoutRefused
        expr: |
          npufleet_host_findings{kind!~"sick|chip_unavailable|drifted|unfinished|unreachable|failed"} > 0
          unless on (instance, host) time() - npufleet_host_read_timestamp_seconds > 86400
        for: 1h
        labels:
          severity: ticket
        annotations:
          summary: "The layout of {{ $labels.host }} would be refused, with the reason {{ $labels.kind }}"

      - alert: NpuHostUnread
        expr: npufleet_host_up == 0
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: "The report playbook cannot read {{ $labels.host }}"

      # One ticket is enough for a host that cannot be read, and for a fleet whose report has stopped.
      - alert: NpuHostStale
        expr: |
          time() - npufleet_host_read_timestamp_seconds > 86400
          unless on (instance, host) npufleet_host_up == 0
          unless on (instance) time() - npufleet_report_timestamp_seconds > 86400
        for: 1h
        labels:
          severity: ticket
        annotations:
          summary: "No run of the report playbook has included {{ $labels.host }} for more than a day"

      - alert: NpuReportStale
        expr: time() - npufleet_report_timestamp_seconds > 86400
        for: 1h
        labels:
          severity: ticket
        annotations:
          summary: The report playbook has written nothing for more than a day

      - alert: NpuReportMissing
        expr: absent(npufleet_report_timestamp_seconds)
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: Prometheus gets no metrics from fleet.prom
