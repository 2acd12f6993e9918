_base_ = "sirst.py"

# BasicIRSTD's 1:1 lists, with every tenth training frame held out: 192, 21 and 214 frames.
listed = "img_idx/train_NUAA-SIRST.txt"
train_dataloader = dict(
    dataset=dict(ann_file=listed, indices=[index for index in range(213) if index % 10 != 9])
)
val_dataloader = dict(dataset=dict(ann_file=listed, indices=list(range(9, 213, 10))))
test_dataloader = dict(dataset=dict(ann_file="img_idx/test_NUAA-SIRST.txt"))
del listed
