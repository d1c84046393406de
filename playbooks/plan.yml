---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Write a plan to review
  hosts: "{{ ascend_hosts | default('ascend') }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  vars:
    __ascend_playbook: true
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: npufleet.ascend.plan
        tasks_from: "{{ 'fleet' if plan_facts | default('') else 'live' }}"
