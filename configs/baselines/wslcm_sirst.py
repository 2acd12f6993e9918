_base_ = "../_base_/classical.py"

# The authors' settings.
model = dict(backbone=dict(type="WSLCM", cells=(5, 7, 9, 11), brightest=9, min_deviation=5.0))
