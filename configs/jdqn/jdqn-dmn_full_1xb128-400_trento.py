_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/trento.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(height=1, intensity=1),
    num_classes=6,
    scene_pipeline=dict(patch=dict(windows=(3, 7, 15, 31))),
)
train_cfg = dict(max_iters=400)
