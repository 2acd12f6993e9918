_base_ = [
    "../_base_/models/jdqn-dmn.py",
    "../_base_/datasets/houston_pixels.py",
    "../_base_/schedules/adamw_pixels.py",
]

model = dict(
    modalities=dict(hs=dict(bands=144, components=24, whitening=0.7, unit_length=True), lidar=21),
    num_classes=15,
    # Only labelled pixels have data here, so any spatial stage would leak the labels.
    scene_pipeline=None,
    branch=dict(state_noise=0.1, exploration=(1.0, 0.8)),
    joint_branch=True,
)
optim_wrapper = dict(optimizer=dict(lr=1.5e-2))
train_cfg = dict(max_iters=1000)
