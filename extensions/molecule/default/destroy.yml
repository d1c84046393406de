---
- name: Destroy
  hosts: ascend
  gather_facts: false
  tasks:
    - name: Remove the simulated node
      ansible.builtin.file:
        path: "{{ ascend_root }}"
        state: absent
