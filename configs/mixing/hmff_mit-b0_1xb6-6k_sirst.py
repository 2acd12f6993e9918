_base_ = "_base_/sirst.py"

model = dict(
    # Its attention pools 8×8 cells of a map at stride 4, so a frame needs 32 pixels a side.
    backbone=dict(
        type="MixVisionTransformer",
        in_channels=1,
        embed_dims=32,
        num_layers=(2, 2, 2, 2),
        num_heads=(1, 2, 5, 8),
    ),
    neck=dict(type="HMFFNeck", in_channels=(32, 64, 160, 256)),
    decode_head=dict(type="ISTDHead", in_channels=32),
)
optim_wrapper = dict(optimizer=dict(lr=6e-4))
