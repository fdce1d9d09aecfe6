# ESIM and HIM among fifteen earlier systems, on a laptop's budget.
#   keras-nli reproduce esim_table1_laptop
extends: [base/laptop.yaml, esim_table1]
title: Chen et al. 2017, Table 1, on a laptop
