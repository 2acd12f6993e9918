_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/houston2013.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(hs=dict(bands=144, components=24, unit_length=True), ms=8), num_classes=15
)
train_cfg = dict(max_iters=1000)
