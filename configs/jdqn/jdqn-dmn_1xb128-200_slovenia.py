_base_ = "jdqn-dmn_full_1xb128-200_slovenia.py"

model = dict(
    scene_pipeline=dict(kalman=None, meyer=None, deepjoint=None, lvp=None, orb=None, moments=None),
    joint_branch=True,
)
