_base_ = "../_base_/lite.py"

# The first stage stays plain: its maps are the largest, and the CPU kernel is slow.
model = dict(backbone=dict(dcn=dict(type="DCNv2"), stage_with_dcn=(False, True, True, True)))
