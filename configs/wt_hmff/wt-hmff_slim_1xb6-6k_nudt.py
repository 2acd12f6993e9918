_base_ = [
    "../_base_/models/wt-hmff_slim.py",
    "../_base_/datasets/nudt.py",
    "../_base_/schedules/soap_cosine.py",
]
