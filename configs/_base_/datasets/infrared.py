# What all infrared data sets share. A data set's own file adds where its frames are.
load_frame = dict(type="LoadImageFromFile", color_type="unchanged")
load_mask = [dict(type="LoadAnnotations"), dict(type="BinarizeMask")]
train_pipeline = [
    load_frame,
    *load_mask,
    dict(type="NormalizeFrame"),
    dict(type="RandomTargetCrop", crop_size=128, target_prob=0.9, false_alarm_prob=0.35),
    dict(type="RandomFlipRotate"),
    dict(type="RandomIntensity", max_gain=1.25, max_offset=0.3, max_noise=0.05),
    dict(type="PackSegInputs", meta_keys=()),
]
# For runs of thousands of steps, which would otherwise learn their few hundred frames by heart.
varied_pipeline = [
    *train_pipeline[:4],
    dict(type="RandomTargetFade"),
    dict(type="RandomZoomRotate"),
    train_pipeline[4],
    dict(type="RandomClutter"),
    *train_pipeline[5:],
]
test_pipeline = [load_frame, *load_mask, dict(type="NormalizeFrame"), dict(type="PackSegInputs")]
tta_pipeline = [
    load_frame,
    dict(type="NormalizeFrame"),
    dict(
        type="TestTimeAug",
        transforms=[
            [
                dict(type="RandomFlip", prob=0.0, direction="horizontal"),
                dict(type="RandomFlip", prob=1.0, direction="horizontal"),
                dict(type="RandomFlip", prob=1.0, direction="vertical"),
            ],
            *[[step] for step in load_mask],
            [dict(type="PackSegInputs")],
        ],
    ),
]
tta_model = dict(type="ISTDTTAModel")

# Frames are cached in memory, so loader processes would only take cores from the model.
train_dataloader = dict(
    batch_size=6,
    num_workers=0,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ISTDDataset", split="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,  # Frames keep their own sizes, so they cannot be stacked.
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ISTDDataset", split="val", pipeline=test_pipeline),
)
test_dataloader = dict(
    val_dataloader, dataset=dict(val_dataloader["dataset"], split="test", cache_mb=0)
)
val_evaluator = test_evaluator = dict(type="ISTDMetric")
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
del load_frame, load_mask
