_base_ = "jdqn-dmn_1xb128-200_slovenia.py"

# Shrubland differs from forest a little on many dates, which ranks keep and components lose.
# The thresholds leave the 30 dates on which the ground shows.
ndvi = dict(
    keep_bands=True, min_detail=0.55, min_deviation=0.5, standardise=True, image_components=7
)
model = dict(
    modalities=dict(ndvi=ndvi),
    scene_pipeline=dict(patch=dict(windows=(3,), spectrum_windows=(3, 5))),
    branch=dict(hidden_channels=(96,), state_noise=0.4),
    diffusion_steps=10,
)
train_cfg = dict(max_iters=300)
