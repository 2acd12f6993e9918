_base_ = [
    "../_base_/models/wt-hmff_lite_lc.py",
    "../_base_/datasets/sirst.py",
    "../_base_/schedules/soap_cosine.py",
]

train_cfg = dict(max_iters=4000, val_begin=2500, val_interval=250)
