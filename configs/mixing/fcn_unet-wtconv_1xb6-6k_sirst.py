_base_ = "fcn_unet_1xb6-6k_sirst.py"

model = dict(backbone=dict(conv_cfg=dict(type="WTConv2d", wt_levels=1)))
