# Sinergise's eo-learn example data (MIT): 68 dates of NDVI and an elevation model.
_base_ = "scene.py"

scene = dict(
    data_root="data/multimodal/slovenia",
    modalities=dict(ndvi=dict(path="NDVI.npy", band_axis=0), dem="DEM.npy"),
    labels="train.png",
    test_labels="test.png",
    classes=["Forest", "Grassland", "Shrubland", "Artificial surface"],
    label_values=[2, 3, 4, 8],
    # Rare classes lie in so few places that a fold of large blocks would take most of one away.
    validation=dict(method="blocks", block_size=12, gap=3, gap_from="training", folds=10),
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
