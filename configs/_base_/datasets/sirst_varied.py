_base_ = "sirst.py"

train_dataloader = dict(dataset=dict(pipeline=_base_.varied_pipeline))
