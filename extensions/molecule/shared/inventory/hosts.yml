---
ascend:
  hosts:
    node1:  # a 310P
      expected: [vir02, vir02_1c, vir04]
    node2:  # a 910B4
      expected: [vir10_3c_16g, vir10_3c_16g]
    node3:  # a 950
      expected: []
  vars:
    vnpu_layout:
      - {family: 310P, chips: 0, vnpus: {vir04: 1, vir02: 1, vir02_1c: 1}}
      - {family: 910B, chips: 1, split: 2}
      - {split: 1}
