---
capacity_facts: report/fleet.json
capacity_dir: capacity
capacity_time_limit: 120
