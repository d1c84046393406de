---
plan_dir: plan
plan_facts: ""
