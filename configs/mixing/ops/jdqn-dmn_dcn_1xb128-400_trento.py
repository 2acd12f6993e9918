_base_ = "../../jdqn/jdqn-dmn_1xb128-400_trento.py"

model = dict(branch=dict(patch_encoder=dict(size=7, channels=16, dcn=dict(type="DCNv2"))))
