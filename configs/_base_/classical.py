_base_ = ["datasets/sirst.py", "default_runtime.py"]

# A baseline's own file adds the backbone, which computes the response. Nothing is trained.
model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(type="SegDataPreProcessor"),
    decode_head=dict(type="ThresholdHead"),
    test_cfg=dict(mode="whole"),
)
train_dataloader = None
default_hooks = dict(output=dict(type="ISTDOutputHook"))
