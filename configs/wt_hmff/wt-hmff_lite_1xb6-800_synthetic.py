_base_ = [
    "../_base_/models/wt-hmff_lite.py",
    "../_base_/datasets/synthetic.py",
    "../_base_/schedules/adamw_cosine.py",
]

train_cfg = dict(max_iters=800, val_interval=200)
