_base_ = "_base_/wt-resnet.py"

model = dict(decode_head=dict(type="UPerHead", in_channels=(8, 16, 32, 64), in_index=(0, 1, 2, 3)))
