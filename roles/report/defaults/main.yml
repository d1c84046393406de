---
report_dir: report
report_prune: false
