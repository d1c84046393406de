---
- name: Take each host's step
  ansible.builtin.import_tasks: each_host.yml

# An include, so that the tasks which run once do so on a host that the role's `when` has not skipped.
- name: Change the fleet
  ansible.builtin.include_tasks: fleet.yml
