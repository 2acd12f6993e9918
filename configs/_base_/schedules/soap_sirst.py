_base_ = "soap_cosine.py"

# SIRST's 256 frames are used up quickly: three times the steps score no better on validation.
train_cfg = dict(max_iters=2000, val_begin=1700, val_interval=100)
custom_hooks = [
    *_base_.custom_hooks,
    dict(type="LastPhaseHook", share=0.2, without=("RandomZoomRotate",)),
]
