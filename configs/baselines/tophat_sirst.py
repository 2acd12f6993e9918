_base_ = "../_base_/classical.py"

# Of 3, 5, 7, 9, 11 and 15, the size with the best validation IoU.
model = dict(backbone=dict(type="TopHat", size=9))
