_base_ = [
    "../_base_/models/wt-hmff_slim.py",
    "../_base_/datasets/sirst_varied.py",
    "../_base_/schedules/soap_sirst.py",
]
