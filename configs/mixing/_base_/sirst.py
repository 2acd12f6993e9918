# A segmentor without parts, with the data and schedule of the lite recipe.
_base_ = ["../../_base_/datasets/sirst.py", "../../_base_/schedules/adamw_cosine.py"]

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(type="SegDataPreProcessor", size_divisor=1),
    # Cross-entropy alone lets a model settle on all background.
    decode_head=dict(
        norm_cfg=dict(type="BN"),
        dropout_ratio=0.0,
        loss_decode=[dict(type="SoftIoULoss"), dict(type="BCELoss")],
    ),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)
