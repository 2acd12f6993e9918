_base_ = "../_base_/lite.py"

model = dict(neck=dict(dcn=dict(type="DCNv2")))
