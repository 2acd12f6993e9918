_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/synthetic_scene.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(modalities=dict(hs=32, sar=4), num_classes=5)
train_cfg = dict(max_iters=200, val_interval=100)
