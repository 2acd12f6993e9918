# The 2832 training pixels of the 2013 IEEE GRSS Data Fusion Contest (University of Houston), as
# tabulated by Hong et al. for EndNet. No other pixel has data.
_base_ = "houston2013.py"

positions = "2013_IEEE_GRSS_DF_Contest_Samples_TR.tif"
scene = dict(
    data_root="data/multimodal/houston2013",
    modalities=dict(
        _delete_=True,
        hs=dict(path="HSI_TrSet.mat", pixels_at=positions),
        lidar=dict(path="LiDAR_TrSet.mat", pixels_at=positions),
    ),
    labels="train.png",
    test_labels="test.png",
    validation=dict(folds=8),
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
