# The released `default`. Train the config that `load_from` names first.
_base_ = [
    "../_base_/models/wt-hmff_slim.py",
    "../_base_/datasets/infrared_all.py",
    "../_base_/schedules/soap_cosine.py",
]

load_from = "mmseg-istd://work_dirs/wt-hmff_slim_1xb6-12k_irstd1k"
optim_wrapper = dict(optimizer=dict(lr=6e-3))
train_cfg = dict(max_iters=8000, val_begin=7000)
custom_hooks = [
    dict(type="FalseAlarmMiningHook", interval=300, max_frames=150),
    dict(type="FrozenNormHook", share=0.4),
    dict(type="LastPhaseHook", share=0.15, without=("RandomZoomRotate", "RandomFlipRotate")),
]
