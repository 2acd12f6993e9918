_base_ = "_base_/sirst.py"

model = dict(
    backbone=dict(type="ResNet", depth=18, in_channels=1, stem_channels=16, base_channels=16),
    neck=dict(type="HMFFNeck", in_channels=(16, 32, 64, 128)),
    decode_head=dict(type="ISTDHead", in_channels=16),
)
