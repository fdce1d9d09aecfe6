# ESIM, HIM and their ablations, on a laptop's budget.
#   keras-nli reproduce esim_table2_laptop
extends: [base/laptop.yaml, esim_table2]
title: Chen et al. 2017, Table 2, on a laptop
