---
# Ansible runs the includes of different loop items one after another, in the order in which hosts ask for them.
# The throttle makes that the order of the hosts, and so of the batches.
- name: Queue the batches in order
  throttle: 1
  block:
    - name: Join a batch
      ansible.builtin.include_tasks:
        file: batch.yml
        apply:
          throttle: 0
      loop: ["{{ __rollout_schedule.hosts[inventory_hostname].batch }}"]
      loop_control:
        loop_var: __rollout_number
