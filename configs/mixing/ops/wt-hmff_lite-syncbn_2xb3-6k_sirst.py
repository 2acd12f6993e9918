_base_ = "../_base_/lite.py"

norm = dict(norm_cfg=dict(type="SyncBN"))
model = dict(backbone=norm, neck=norm, decode_head=norm)
train_dataloader = dict(batch_size=3)
del norm
