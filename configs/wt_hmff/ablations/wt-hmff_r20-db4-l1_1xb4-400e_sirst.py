_base_ = "../wt-hmff_r20_1xb4-400e_sirst.py"

# Table 5, which is measured without HMFF.
model = dict(backbone=dict(wt_type="db4", wt_levels=1), neck=dict(with_hmff=False))
