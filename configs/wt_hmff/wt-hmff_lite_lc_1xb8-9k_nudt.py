_base_ = [
    "../_base_/models/wt-hmff_lite_lc.py",
    "../_base_/datasets/nudt.py",
    "../_base_/schedules/soap_cosine.py",
]

# Outlines decide this set, so smaller crops show more targets, and no noise hides their edges.
_base_.train_dataloader.dataset.pipeline[4].crop_size = 96
_base_.train_dataloader.dataset.pipeline[6].noise_prob = 0.0
train_dataloader = dict(batch_size=8)
train_cfg = dict(max_iters=9000, val_interval=1000)
custom_hooks = [*_base_.custom_hooks, dict(type="LastPhaseHook", share=0.5)]
