_base_ = "../_base_/lite.py"

model = dict(neck=dict(upsample_cfg=dict(type="carafe", up_kernel=5, compressed_channels=16)))
