# The released `default`.
_base_ = [
    "../_base_/models/wt-hmff_lite_lc.py",
    "../_base_/datasets/infrared_all.py",
    "../_base_/schedules/soap_cosine.py",
]

load_from = "mmseg-istd://irstd1k"
optim_wrapper = dict(optimizer=dict(lr=6e-3))
train_cfg = dict(max_iters=5000, val_begin=4500)
custom_hooks = [
    dict(type="FalseAlarmMiningHook", interval=200, max_frames=150),
    dict(type="LastPhaseHook", share=0.15),
]
