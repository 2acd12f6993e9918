# As published by Hong et al., ISPRS J. 2021: github.com/danfenghong/ISPRS_S2FL.
_base_ = "scene.py"

scene = dict(
    data_root="data/multimodal/HS-SAR-DSM Augsburg",
    modalities=dict(hs="data_HS_LR.mat", sar="data_SAR_HR.mat", dsm="data_DSM.mat"),
    labels="TrainImage.mat",
    test_labels="TestImage.mat",
    classes=[
        "Forest",
        "Residential",
        "Industrial",
        "Low plants",
        "Allotment",
        "Commercial",
        "Water",
    ],
)
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
