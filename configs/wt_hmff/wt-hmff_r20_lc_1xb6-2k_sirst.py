# The paper-size network under the recipe of the slim one.
_base_ = [
    "../_base_/models/wt-hmff_r20.py",
    "../_base_/datasets/sirst_varied.py",
    "../_base_/schedules/soap_sirst.py",
]

model = dict(
    backbone=dict(with_contrast=True),
    decode_head=dict(
        loss_decode=[dict(type="SoftIoULoss"), dict(type="BCELoss", loss_weight=60.0)]
    ),
)
