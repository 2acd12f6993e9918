_base_ = "jdqn-dmn_full_1xb128-200_slovenia.py"

# Over one square kilometre, elevation says where a pixel is and not what: it lowers validation.
model = dict(
    modalities=dict(_delete_=True, ndvi=_base_.ndvi),
    scene_pipeline=dict(kalman=None, meyer=None, deepjoint=None, lvp=None, orb=None, moments=None),
    prior_shift=0.3,
)
scene = dict(modalities=dict(_delete_=True, ndvi=_base_.scene.modalities.ndvi))
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
