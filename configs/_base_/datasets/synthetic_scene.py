_base_ = "scene.py"

scene = dict(
    type="SyntheticSceneDataset",
    modalities=dict(hs=32, sar=4),
    classes=["Forest", "Crops", "Town", "Water", "Soil"],
    split=dict(method="blocks", block_size=32, gap=3),
    validation=dict(method="blocks", block_size=32, gap=3),
)
train_dataloader = dict(dataset=dict(scene, subset="train"))
test_dataloader = dict(dataset=scene)
val_dataloader = dict(_base_.test_dataloader, dataset=dict(scene, subset="val"))
val_evaluator = dict(type="LandCoverMetric")
val_cfg = dict(type="ValLoop")
