# As published by Hong et al., ISPRS J. 2021: github.com/danfenghong/ISPRS_S2FL.
_base_ = "scene.py"

scene = dict(
    data_root="data/multimodal/HS-MS Houston2013",
    modalities=dict(hs="data_HS_LR.mat", ms="data_MS_HR.mat"),
    labels="2013_IEEE_GRSS_DF_Contest_Samples_TR.tif",
    test_labels="2013_IEEE_GRSS_DF_Contest_Samples_VA.tif",
    classes=[
        "Healthy grass",
        "Stressed grass",
        "Synthetic grass",
        "Trees",
        "Soil",
        "Water",
        "Residential",
        "Commercial",
        "Road",
        "Highway",
        "Railway",
        "Parking lot 1",
        "Parking lot 2",
        "Tennis court",
        "Running track",
    ],
    validation=dict(method="regions"),
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
