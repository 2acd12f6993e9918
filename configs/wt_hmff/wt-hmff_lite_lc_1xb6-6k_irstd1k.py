_base_ = [
    "../_base_/models/wt-hmff_lite_lc.py",
    "../_base_/datasets/irstd1k.py",
    "../_base_/schedules/soap_cosine.py",
]

train_cfg = dict(max_iters=6000, val_begin=5000)
custom_hooks = [*_base_.custom_hooks, dict(type="LastPhaseHook", share=0.25)]
