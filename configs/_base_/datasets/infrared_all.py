# The three training lists together, altered as other cameras would alter them. To score another
# test list than SIRST's, give the checkpoint to that data set's config.
_base_ = "sirst.py"

load = [*_base_.varied_pipeline[:4], dict(type="RandomTargetRemoval", prob=0.08)]
fade, zoom, crop, clutter, flip, intensity, pack = _base_.varied_pipeline[4:]
camera = [flip, dict(intensity, max_noise=0.12), dict(type="RandomDefectivePixels", prob=0.25)]
# Only SIRST lacks clutter and faint targets of its own.
train_pipeline = [*load, zoom, crop, *camera, pack]
varied_pipeline = [*load, fade, zoom, crop, clutter, *camera, pack]
sirst = dict(type="ISTDDataset", data_root="data/SIRST")
irstd1k = dict(type="ISTDDataset", data_root="data/IRSTD-1k", val_every=4)
nudt = dict(type="ISTDDataset", data_root="data/NUDT-SIRST", val_every=10)
training = dict(split="train", pipeline=train_pipeline)
varied = dict(split="train", pipeline=varied_pipeline)
validation = dict(split="val", pipeline=_base_.test_pipeline)

# NUDT-SIRST's targets are synthetic, so it counts least, and not in validation.
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="ConcatDataset",
        datasets=[
            dict(type="RepeatDataset", times=4, dataset=dict(sirst, **varied)),
            dict(type="RepeatDataset", times=2, dataset=dict(irstd1k, **training)),
            dict(nudt, **training),
        ],
    )
)
val_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="ConcatDataset",
        datasets=[dict(sirst, **validation), dict(irstd1k, **validation)],
    )
)
del load, fade, zoom, crop, clutter, flip, intensity, pack, camera
del sirst, irstd1k, nudt, training, varied, validation
