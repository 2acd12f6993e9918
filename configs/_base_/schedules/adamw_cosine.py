_base_ = "../default_runtime.py"

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=6e-3, weight_decay=0.05, fused=True),
    clip_grad=dict(max_norm=1.0, foreach=True),
)
# The cosine ends with the run, so train_cfg.max_iters alone sets the length.
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, by_epoch=False, end=50),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, by_epoch=False),
]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=6000, val_interval=250)
default_hooks = dict(
    checkpoint=dict(by_epoch=False, interval=500, save_best="IoU"),
    logger=dict(type="LoggerHook", interval=100, log_metric_by_epoch=False),
    output=dict(type="ISTDOutputHook"),
)
custom_hooks = [dict(type="FalseAlarmMiningHook", interval=500)]
log_processor = dict(by_epoch=False, window_size=100)
