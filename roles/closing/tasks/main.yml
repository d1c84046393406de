---
- name: Show the table
  ansible.builtin.import_tasks: show.yml

- name: Fail unless all went well
  ansible.builtin.import_tasks: fail.yml
