# Every stage of the paper. Set a stage to None to switch it off.
model = dict(
    type="MultimodalClassifier",
    scene_pipeline=dict(
        patch=dict(type="PatchStatistics", windows=(3, 7, 15)),
        kalman=dict(type="AdaptiveKalmanFilter"),
        meyer=dict(type="MeyerTransform"),
        deepjoint=dict(type="DeepJointSegmentation"),
        lvp=dict(type="LocalVectorPattern"),
        orb=dict(type="ORBFeatures"),
        moments=dict(type="TextureMoments"),
    ),
    branch=dict(type="JDQN", order=0.5),
    fusion=dict(type="DeepMaxoutNetwork"),
)
