---
export_dir: export
