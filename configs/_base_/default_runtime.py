default_scope = "mmseg"
custom_imports = dict(imports=["mmseg_istd.plugin"])
env_cfg = dict(
    cudnn_benchmark=False,  # Frames are scored at native size, and each new size would be tuned.
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),  # Without a GPU, our commands use gloo.
)
default_hooks = dict(
    checkpoint=dict(type="SafeCheckpointHook"),
    buffers=dict(type="BroadcastBuffersHook"),
    finite_loss=dict(type="FiniteLossHook"),
)
visualizer = dict(type="SegLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
randomness = dict(seed=0, diff_rank_seed=True)
log_level = "INFO"
load_from = None
resume = False
