_base_ = "jdqn-dmn_1xb128-1k_houston-pixels.py"

# The paper's protocol, which is optimistic: a random 90% of all labels trains.
scene = dict(labels=_base_.positions, test_labels=None, split=dict(method="random", fraction=0.9))
train_dataloader = dict(dataset=scene)
test_dataloader = dict(dataset=scene)
