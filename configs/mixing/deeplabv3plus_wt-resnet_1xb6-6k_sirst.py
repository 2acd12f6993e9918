_base_ = "_base_/wt-resnet.py"

model = dict(
    decode_head=dict(
        type="DepthwiseSeparableASPPHead",
        in_channels=64,
        in_index=3,
        dilations=(1, 2, 4, 6),
        c1_in_channels=8,
        c1_channels=8,
    )
)
