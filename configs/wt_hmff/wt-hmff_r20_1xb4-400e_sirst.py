_base_ = [
    "../_base_/models/wt-hmff_r20.py",
    "../_base_/datasets/sirst.py",
    "../_base_/schedules/adagrad_400e.py",
]

# The paper states neither an input size nor any augmentation; these are usual in its field.
train_pipeline = [
    dict(type="LoadImageFromFile", color_type="unchanged"),
    dict(type="LoadAnnotations"),
    dict(type="BinarizeMask"),
    dict(type="NormalizeFrame"),
    dict(type="RandomTargetCrop", crop_size=256),
    dict(type="RandomFlipRotate"),
    dict(type="PackSegInputs", meta_keys=()),
]
train_dataloader = dict(
    batch_size=4, sampler=dict(type="DefaultSampler"), dataset=dict(pipeline=train_pipeline)
)
