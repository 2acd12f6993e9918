_base_ = "jdqn-dmn_1xb128-1k_houston-pixels.py"

# The LiDAR bands are heights above the sea, so beside a spectrum they name a place and not a class.
model = dict(
    modalities=dict(hs=dict(unit_length=False, log_scale=True, components=20, whitening=0.9)),
    recombination=0.7,
)
