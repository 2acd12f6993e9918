_base_ = "../wt-hmff_r20_1xb4-400e_sirst.py"

# Table 4, Baseline + WTConv, and the same row of Table 5.
model = dict(backbone=dict(wt_type="db4", wt_levels=2), neck=dict(with_hmff=False))
