_base_ = "jdqn-dmn_1xb128-200_slovenia.py"

# Wide windows let the model learn the few places that have rare classes. With a narrow one,
# smoothing the map supplies the context instead.
model = dict(
    modalities=dict(ndvi=dict(image_components=12)),
    scene_pipeline=dict(patch=dict(windows=(3,))),
    prior_shift=0.6,
    smoothing=0.8,
)
