# The released `fast`: `default` less its three costliest decoder convolutions, trained on.
_base_ = "wt-hmff_lite_lc_1xb6-5k_all.py"

model = dict(neck=dict(num_blocks=(0, 0, 1, 1)), decode_head=dict(kernel_size=1))
load_from = "mmseg-istd://default"
optim_wrapper = dict(optimizer=dict(lr=4e-3))
train_cfg = dict(max_iters=1500, val_begin=1500, val_interval=1500)
