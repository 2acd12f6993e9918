_base_ = "../default_runtime.py"

# The paper's recipe.
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adagrad", lr=0.05))
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=400, val_interval=5)
default_hooks = dict(
    checkpoint=dict(interval=1, save_best="IoU"), output=dict(type="ISTDOutputHook")
)
