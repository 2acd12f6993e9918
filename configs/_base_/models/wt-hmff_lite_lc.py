_base_ = "wt-hmff_lite.py"

# The stem sees local-contrast maps, and is twice as wide to make use of them.
model = dict(
    backbone=dict(with_contrast=True, stem_channels=16),
    neck=dict(in_channels=(16, 16, 32, 48, 64)),
    decode_head=dict(in_channels=16),
)
