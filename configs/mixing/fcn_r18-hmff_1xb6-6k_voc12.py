# HMFFNeck in an otherwise stock model, on colour images of 21 classes.
_base_ = "../_base_/schedules/adamw_cosine.py"

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=(123.675, 116.28, 103.53),
        std=(58.395, 57.12, 57.375),
        bgr_to_rgb=True,
        size_divisor=32,
    ),
    backbone=dict(type="ResNet", depth=18, stem_channels=32, base_channels=32),
    neck=dict(type="HMFFNeck", in_channels=(32, 64, 128, 256)),
    decode_head=dict(
        type="FCNHead",
        in_channels=32,
        in_index=0,
        channels=32,
        num_classes=21,
        norm_cfg=dict(type="BN"),
        loss_decode=dict(type="CrossEntropyLoss", avg_non_ignore=True),
    ),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)

load = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]
train_pipeline = [
    *load,
    dict(type="RandomCrop", crop_size=(320, 320)),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackSegInputs"),
]
test_pipeline = [*load, dict(type="PackSegInputs")]
voc = dict(
    type="PascalVOCDataset",
    data_root="data/VOCdevkit/VOC2012",
    data_prefix=dict(img_path="JPEGImages", seg_map_path="SegmentationClass"),
)
train_dataloader = dict(
    batch_size=6,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(voc, ann_file="ImageSets/Segmentation/train.txt", pipeline=train_pipeline),
)
# VOC's test labels are not public.
val_dataloader = test_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(voc, ann_file="ImageSets/Segmentation/val.txt", pipeline=test_pipeline),
)
val_evaluator = test_evaluator = dict(type="IoUMetric")
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
default_hooks = dict(checkpoint=dict(save_best="mIoU"))
custom_hooks = []  # Mining false alarms is for small targets.
del load, voc
