_base_ = "infrared.py"

# Frames and masks are stretched to 256², and scored there.
load = [*_base_.test_pipeline[:3], dict(type="ResizeFrame", size=256)]
train_pipeline = [*load, *_base_.train_pipeline[3:]]
test_pipeline = [*load, *_base_.test_pipeline[3:]]
# Here masks load before the flips. The first view, whose mask is scored, is not flipped.
views = _base_.tta_pipeline[-1]["transforms"]
tta_pipeline = [*test_pipeline[:-1], dict(type="TestTimeAug", transforms=[views[0], views[-1]])]

train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
del load, views
