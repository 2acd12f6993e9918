_base_ = "adamw_cosine.py"

optim_wrapper = dict(optimizer=dict(_delete_=True, type="SOAP", lr=1e-2, weight_decay=0.05))
train_cfg = dict(val_interval=500)
custom_hooks = [dict(type="FalseAlarmMiningHook", interval=200, max_frames=100)]
