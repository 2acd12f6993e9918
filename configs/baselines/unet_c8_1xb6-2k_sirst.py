_base_ = ["../_base_/datasets/sirst_varied.py", "../_base_/schedules/soap_sirst.py"]

# MMSeg's UNet, narrowed from 64 channels to about the lite model's arithmetic, under its head.
norm_cfg = dict(type="BN")
model = dict(
    type="EncoderDecoder",
    # The UNet halves a frame four times, and refuses one that does not divide.
    data_preprocessor=dict(
        type="SegDataPreProcessor", size_divisor=16, test_cfg=dict(size_divisor=16)
    ),
    backbone=dict(type="UNet", in_channels=1, base_channels=8, norm_cfg=norm_cfg),
    decode_head=dict(
        type="ISTDHead",
        in_channels=8,
        in_index=-1,
        num_convs=1,
        norm_cfg=norm_cfg,
        loss_decode=[dict(type="SoftIoULoss"), dict(type="BCELoss", loss_weight=60.0)],
    ),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)
