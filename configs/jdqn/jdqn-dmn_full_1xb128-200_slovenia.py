_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/slovenia.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(ndvi=dict(bands=68, whitening=0.8, image_components=5), dem=1),
    num_classes=4,
    branch=dict(state_noise=0.7),
)
train_cfg = dict(max_iters=200)
