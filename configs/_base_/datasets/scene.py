# Loaders for a multimodal scene. A scene's config gives both the same `dataset` settings.
train_dataloader = dict(
    batch_size=128,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    collate_fn=dict(type="collate_pixels"),
    dataset=dict(type="MultimodalSceneDataset", subset="trainval"),
)
test_dataloader = dict(
    batch_size=4096,
    sampler=dict(type="DefaultSampler", shuffle=False),
    collate_fn=dict(type="collate_pixels"),
    dataset=dict(type="MultimodalSceneDataset", subset="test"),
)
test_evaluator = dict(type="LandCoverMetric")
test_cfg = dict(type="TestLoop")
