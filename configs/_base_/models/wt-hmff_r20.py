norm_cfg = dict(type="BN")
model = dict(
    type="EncoderDecoder",
    # NormalizeFrame has normalised each frame, so this only stacks them.
    data_preprocessor=dict(type="SegDataPreProcessor", size_divisor=1),
    backbone=dict(
        type="WTResNet",
        stem_channels=16,
        stage_channels=(32, 48, 280),
        stage_blocks=3,
        with_wtconv=True,
        wt_levels=2,
        wt_type="db4",
        norm_cfg=norm_cfg,
    ),
    neck=dict(type="HMFFNeck", in_channels=(16, 32, 48, 280), with_hmff=True, norm_cfg=norm_cfg),
    decode_head=dict(
        type="ISTDHead", in_channels=16, norm_cfg=norm_cfg, loss_decode=dict(type="BCELoss")
    ),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)
