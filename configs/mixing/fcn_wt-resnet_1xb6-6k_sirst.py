_base_ = "_base_/wt-resnet.py"

model = dict(
    decode_head=dict(
        type="FCNHead",
        in_channels=(8, 16, 32, 64),
        in_index=(0, 1, 2, 3),
        input_transform="resize_concat",  # The coarsest map alone cannot outline a few pixels.
        num_convs=1,
        concat_input=False,
    )
)
