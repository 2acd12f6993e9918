_base_ = "../_base_/lite.py"

model = dict(
    decode_head=dict(
        loss_decode=[dict(type="SoftIoULoss"), dict(type="FocalLoss", loss_weight=100.0)]
    )
)
