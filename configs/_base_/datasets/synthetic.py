_base_ = "infrared.py"

scenes = dict(type="SyntheticISTDDataset", data_root="work_dirs/scenes", size=(160, 192))
train_dataloader = dict(dataset=dict(scenes, num_frames=320))
val_dataloader = test_dataloader = dict(dataset=dict(scenes, num_frames=48))
del scenes
