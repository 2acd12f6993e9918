# The released `sirst`. Train the config that `load_from` names first.
_base_ = [
    "../_base_/models/wt-hmff_lite.py",
    "../_base_/datasets/sirst_varied.py",
    "../_base_/schedules/soap_cosine.py",
]

load_from = "mmseg-istd://work_dirs/wt-hmff_lite_1xb6-6k_sirst"
optim_wrapper = dict(optimizer=dict(lr=2e-3))
train_cfg = dict(max_iters=1000, val_begin=700, val_interval=100)
custom_hooks = [
    *_base_.custom_hooks,
    dict(type="FrozenNormHook", share=1.0),
    dict(type="LastPhaseHook", share=0.5, without=("RandomZoomRotate",)),
]
