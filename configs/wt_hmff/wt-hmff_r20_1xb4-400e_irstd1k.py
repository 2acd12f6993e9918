_base_ = "wt-hmff_r20_1xb4-400e_sirst.py"

frames = dict(dataset=dict(data_root="data/IRSTD-1k", val_every=4))
train_dataloader = val_dataloader = test_dataloader = frames
del frames
