# Sinergise's eo-learn example data (MIT): 68 dates of NDVI and an elevation model.
_base_ = "scene.py"

scene = dict(
    data_root="data/multimodal/slovenia",
    modalities=dict(ndvi=dict(path="NDVI.npy", band_axis=0), dem="DEM.npy"),
    labels="train.png",
    test_labels="test.png",
    classes=["Forest", "Grassland", "Shrubland", "Artificial surface"],
    label_values=[2, 3, 4, 8],
    validation=dict(method="blocks", block_size=25, gap=0),
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
