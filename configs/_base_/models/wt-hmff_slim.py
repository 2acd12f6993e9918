_base_ = "wt-hmff_lite_lc.py"

# The largest maps cost the most time and gain the least, so they get the plainest layers.
model = dict(
    backbone=dict(with_wtconv=(False, True, True, True)),
    neck=dict(with_hmff=(False, False, True, True)),
    decode_head=dict(kernel_size=1),
)
