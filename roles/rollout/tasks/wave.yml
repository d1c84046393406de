---
- name: Queue for a batch
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ __rollout_place.batches if __rollout_wave == __rollout_place.waves[-1] else [] }}"
  loop_control:
    loop_var: __rollout_batch
