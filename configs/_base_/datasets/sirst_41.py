_base_ = "sirst.py"

# 4:1: the 341 training and validation frames are all trained on, so the last checkpoint is kept.
train_dataloader = dict(dataset=dict(split="trainval"))
val_dataloader = val_evaluator = val_cfg = None
