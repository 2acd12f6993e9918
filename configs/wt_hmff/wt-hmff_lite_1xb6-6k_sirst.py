# The first stage of the released `sirst`.
_base_ = [
    "../_base_/models/wt-hmff_lite.py",
    "../_base_/datasets/sirst.py",
    "../_base_/schedules/adamw_cosine.py",
]
