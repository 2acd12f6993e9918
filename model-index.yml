# For `mim search mmseg_istd`. Each collection's README has the measured figures.
Collections:
  - Name: WT-HMFF
    README: configs/wt_hmff/README.md
  - Name: JDQN-DMN
    README: configs/jdqn/README.md

Models:
  - Name: jdqn-dmn_1xb128-400_trento
    In Collection: JDQN-DMN
    Config: configs/jdqn/jdqn-dmn_1xb128-400_trento.py
    Results: [{Task: Land Cover Classification, Dataset: Trento, Metrics: {}}]
  - Name: jdqn-dmn_ranks_1xb128-300_slovenia
    In Collection: JDQN-DMN
    Config: configs/jdqn/jdqn-dmn_ranks_1xb128-300_slovenia.py
    Results: [{Task: Land Cover Classification, Dataset: Slovenia, Metrics: {}}]
  - Name: jdqn-dmn_log_1xb128-1k_houston-pixels
    In Collection: JDQN-DMN
    Config: configs/jdqn/jdqn-dmn_log_1xb128-1k_houston-pixels.py
    Results: [{Task: Land Cover Classification, Dataset: Houston, Metrics: {}}]
  - Name: wt-hmff_r20_1xb4-400e_sirst
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_r20_1xb4-400e_sirst.py
    Results: [{Task: Infrared Small Target Detection, Dataset: SIRST, Metrics: {}}]
  - Name: wt-hmff_r20_1xb4-400e_irstd1k
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_r20_1xb4-400e_irstd1k.py
    Results: [{Task: Infrared Small Target Detection, Dataset: IRSTD-1k, Metrics: {}}]
  - Name: wt-hmff_slim_1xb6-8k_all
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_slim_1xb6-8k_all.py
    Weights: mmseg-istd://default
    Results:
      - {Task: Infrared Small Target Detection, Dataset: SIRST, Metrics: {}}
      - {Task: Infrared Small Target Detection, Dataset: IRSTD-1k, Metrics: {}}
      - {Task: Infrared Small Target Detection, Dataset: NUDT-SIRST, Metrics: {}}
  - Name: wt-hmff_lite_1xb6-1k_sirst-frozen
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_lite_1xb6-1k_sirst-frozen.py
    Weights: mmseg-istd://sirst
    Results:
      - {Task: Infrared Small Target Detection, Dataset: SIRST, Metrics: {}}
  - Name: wt-hmff_slim_1xb6-4k_irstd1k-frozen
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_slim_1xb6-4k_irstd1k-frozen.py
    Weights: mmseg-istd://irstd1k
    Results:
      - {Task: Infrared Small Target Detection, Dataset: IRSTD-1k, Metrics: {}}
  - Name: wt-hmff_lite_lc_1xb8-9k_nudt
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_lite_lc_1xb8-9k_nudt.py
    Weights: mmseg-istd://nudt
    Results:
      - {Task: Infrared Small Target Detection, Dataset: NUDT-SIRST, Metrics: {}}
