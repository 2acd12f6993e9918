_base_ = "wt-hmff_r20.py"

# Little work is left at full resolution, where a small model waits on memory. There is one
# wavelet level, because a second reaches so far that the model learns the borders of its crops.
model = dict(
    backbone=dict(stem_channels=8, stage_channels=(16, 32, 48, 64), stage_blocks=1, wt_levels=1),
    neck=dict(
        in_channels=(8, 16, 32, 48, 64),
        with_hmff=(False, True, True, True),
        num_blocks=(0, 1, 1, 1),
    ),
    decode_head=dict(
        in_channels=8,
        num_convs=1,
        loss_decode=[dict(type="SoftIoULoss"), dict(type="BCELoss", loss_weight=60.0)],
    ),
)
