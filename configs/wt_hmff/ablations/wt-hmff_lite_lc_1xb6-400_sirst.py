# The short budget on which benchmarks/ablations.py compares variants, at their last step.
_base_ = [
    "../../_base_/models/wt-hmff_lite_lc.py",
    "../../_base_/datasets/sirst.py",
    "../../_base_/schedules/soap_cosine.py",
]

_base_.train_dataloader.dataset.pipeline[4].crop_size = 96
train_cfg = dict(max_iters=400, val_begin=400, val_interval=400)
custom_hooks = [dict(type="FalseAlarmMiningHook", interval=120, max_frames=128)]
