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
  - Name: jdqn-dmn_1xb128-200_slovenia
    In Collection: JDQN-DMN
    Config: configs/jdqn/jdqn-dmn_1xb128-200_slovenia.py
    Results: [{Task: Land Cover Classification, Dataset: Slovenia, Metrics: {}}]
  - Name: jdqn-dmn_1xb128-1k_houston-pixels
    In Collection: JDQN-DMN
    Config: configs/jdqn/jdqn-dmn_1xb128-1k_houston-pixels.py
    Results: [{Task: Land Cover Classification, Dataset: Houston, Metrics: {}}]
  - Name: wt-hmff_r20_1xb4-400e_sirst
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_r20_1xb4-400e_sirst.py
    Results: [{Task: Infrared Small Target Detection, Dataset: SIRST, Metrics: {}}]
  - Name: wt-hmff_r20_1xb4-400e_irstd1k
    In Collection: WT-HMFF
    Config: configs/wt_hmff/wt-hmff_r20_1xb4-400e_irstd1k.py
    Results: [{Task: Infrared Small Target Detection, Dataset: IRSTD-1k, Metrics: {}}]
