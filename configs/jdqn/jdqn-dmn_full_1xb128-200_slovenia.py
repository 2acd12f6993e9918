_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/slovenia.py",
    "../_base_/schedules/adamw_pixels.py",
]

# A third of the dates are cloudy, and min_detail drops them.
ndvi = dict(bands=68, standardise=False, min_detail=0.5, whitening=0.8, image_components=5)
model = dict(
    modalities=dict(ndvi=ndvi, dem=1),
    num_classes=4,
    scene_pipeline=dict(patch=dict(windows=(3, 7))),
    branch=dict(hidden_channels=(192,), state_noise=0.7),
)
train_cfg = dict(max_iters=200)
