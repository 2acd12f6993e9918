# The released `irstd1k`: a second stage, after the config that it inherits.
_base_ = "wt-hmff_slim_1xb6-12k_irstd1k.py"

load_from = "mmseg-istd://work_dirs/wt-hmff_slim_1xb6-12k_irstd1k"
optim_wrapper = dict(optimizer=dict(lr=3e-3))
train_cfg = dict(max_iters=4000, val_begin=3000, val_interval=500, dynamic_intervals=None)
custom_hooks = [
    dict(type="FalseAlarmMiningHook", interval=300, max_frames=100),
    dict(type="FrozenNormHook", share=1.0),
    dict(type="LastPhaseHook", share=1.0, without=("RandomIntensity",)),
    dict(type="LastPhaseHook", share=0.5, without=("RandomZoomRotate", "RandomFlipRotate")),
]
