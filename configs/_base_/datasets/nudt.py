_base_ = "infrared.py"

# 1:1, with every tenth of the 663 training frames held out: 597, 66 and 664 frames.
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(data_root="data/NUDT-SIRST", val_every=10)
)
