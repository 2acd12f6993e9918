# LiDAR of farmland near Trento, from the University of Trento.
_base_ = "scene.py"

scene = dict(
    data_root="data/multimodal/trento",
    modalities=dict(
        height=dict(path="Italy_lidar.mat", bands=[0]),
        intensity=dict(path="Italy_lidar.mat", bands=[1]),
    ),
    labels="train.png",
    test_labels="test.png",
    classes=["Apple trees", "Buildings", "Ground", "Woods", "Vineyard", "Roads"],
    validation=dict(method="blocks", block_size=40, gap=0),
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
