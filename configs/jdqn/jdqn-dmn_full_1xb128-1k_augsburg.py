_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/augsburg.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(hs=dict(bands=180, components=24, unit_length=True), sar=4, dsm=1),
    num_classes=7,
)
train_cfg = dict(max_iters=1000)
