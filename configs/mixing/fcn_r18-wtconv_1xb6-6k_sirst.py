_base_ = "_base_/sirst.py"

model = dict(
    backbone=dict(
        type="ResNet",
        depth=18,
        in_channels=1,
        stem_channels=16,
        base_channels=16,
        conv_cfg=dict(type="WTConv2d", wt_levels=1),
    ),
    decode_head=dict(
        type="FCNHead",
        in_channels=(16, 32, 64, 128),
        in_index=(0, 1, 2, 3),
        input_transform="resize_concat",
        channels=16,
        num_classes=2,
    ),
)
