_base_ = [
    "../_base_/models/wt-hmff_lite.py",
    "../_base_/datasets/irstd1k.py",
    "../_base_/schedules/adamw_cosine.py",
]
