# Adapts the released `default` to the frames in data/my_frames; see docs/finetuning.md.
_base_ = [
    "../_base_/models/wt-hmff_slim.py",
    "../_base_/datasets/infrared.py",
    "../_base_/schedules/soap_cosine.py",
]

load_from = "mmseg-istd://default"
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(data_root="data/my_frames"))
optim_wrapper = dict(optimizer=dict(lr=2e-3))
train_cfg = dict(max_iters=500, val_interval=100)
custom_hooks = [dict(type="FalseAlarmMiningHook", interval=100, max_frames=100)]
