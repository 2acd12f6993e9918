# Every part of the model is MMSeg's; the data set and ISTDMetric are ours.
_base_ = "_base_/sirst.py"

model = dict(
    # UNet takes only multiples of its deepest stride. MMSeg crops this padding off again.
    data_preprocessor=dict(test_cfg=dict(size_divisor=16)),
    backbone=dict(type="UNet", in_channels=1, base_channels=8),
    decode_head=dict(
        type="FCNHead",
        in_channels=8,
        in_index=4,
        channels=8,
        num_convs=1,
        concat_input=False,
        num_classes=2,
        loss_decode=[dict(type="CrossEntropyLoss", avg_non_ignore=True), dict(type="DiceLoss")],
    ),
)
