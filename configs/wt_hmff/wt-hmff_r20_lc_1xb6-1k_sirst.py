# The paper-size network under the lite model's recipe.
_base_ = [
    "../_base_/models/wt-hmff_r20.py",
    "../_base_/datasets/sirst.py",
    "../_base_/schedules/soap_cosine.py",
]

model = dict(
    backbone=dict(with_contrast=True),
    decode_head=dict(
        loss_decode=[dict(type="SoftIoULoss"), dict(type="BCELoss", loss_weight=60.0)]
    ),
)
train_cfg = dict(max_iters=1000, val_begin=900, val_interval=100)
