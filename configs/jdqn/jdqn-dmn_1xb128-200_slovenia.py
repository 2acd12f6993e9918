_base_ = "jdqn-dmn_full_1xb128-200_slovenia.py"

model = dict(
    scene_pipeline=dict(kalman=None, meyer=None, deepjoint=None, lvp=None, orb=None, moments=None),
    branch=dict(hidden_channels=(192,)),
    joint_branch=True,
)
