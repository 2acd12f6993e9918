_base_ = "sirst.py"

model = dict(
    backbone=dict(
        type="WTResNet",
        stem_channels=8,
        stage_channels=(16, 32, 64),
        stage_blocks=1,
        wt_levels=1,
    ),
    decode_head=dict(channels=16, num_classes=2),
)
