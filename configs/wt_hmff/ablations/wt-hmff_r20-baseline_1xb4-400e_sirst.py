_base_ = "../wt-hmff_r20_1xb4-400e_sirst.py"

# Table 4, Baseline.
model = dict(backbone=dict(with_wtconv=False), neck=dict(with_hmff=False))
