_base_ = "../_base_/classical.py"

# The authors' settings.
model = dict(backbone=dict(type="IPI", patch=50, step=10, sparsity=1.0))
