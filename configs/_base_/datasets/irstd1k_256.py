_base_ = "infrared_256.py"

# 6:2:2, with every fourth of the 800 training frames held out: 600, 200 and 201 frames.
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(data_root="data/IRSTD-1k", val_every=4)
)
