_base_ = "infrared_256.py"

# The authors' 6:2:2 lists: 256, 85 and 86 frames.
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(data_root="data/SIRST"))
