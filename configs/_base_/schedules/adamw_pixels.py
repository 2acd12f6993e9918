_base_ = "../default_runtime.py"

optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="AdamW", lr=1e-2, weight_decay=0.05, fused=True)
)
# The cosine ends with the run, so train_cfg.max_iters alone sets the length.
param_scheduler = [dict(type="CosineAnnealingLR", by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=500, val_interval=250)
default_hooks = dict(
    checkpoint=dict(by_epoch=False, interval=250),
    logger=dict(type="LoggerHook", interval=100, log_metric_by_epoch=False),
)
log_processor = dict(by_epoch=False, window_size=100)
