_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/berlin.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(hs=dict(bands=244, components=24, unit_length=True), sar=4), num_classes=8
)
train_cfg = dict(max_iters=1000)
