# The first stage of the released `irstd1k` and `default`.
_base_ = [
    "../_base_/models/wt-hmff_slim.py",
    "../_base_/datasets/irstd1k.py",
    "../_base_/schedules/soap_cosine.py",
]

# This set has clutter and faint targets enough of its own.
_base_.train_dataloader.dataset.pipeline.insert(4, dict(type="RandomZoomRotate"))
train_cfg = dict(max_iters=12000, val_interval=3500, dynamic_intervals=[(10500, 500)])
custom_hooks = [
    dict(type="FalseAlarmMiningHook", interval=300, max_frames=100),
    dict(type="LastPhaseHook", share=0.12, without=("RandomZoomRotate", "RandomFlipRotate")),
]
