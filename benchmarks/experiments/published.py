"""The figures of Yu et al. (2021). All are in the paper's view, and it does not mention reference pages."""

COLUMNS = {
    "concat_r1": "concat R1",
    "concat_r2": "concat R2",
    "align_m1_r1": "align+m:1 R1",
    "align_m1_r2": "align+m:1 R2",
    "agreement_r1": "agreement R1",
    "agreement_r2": "agreement R2",
    "date_f1": "date F1",
}

TABLE_5 = {  # in the order of COLUMNS
    "random + chieu": (0.191, 0.027, 0.019, 0.004, 0.010, 0.002, 0.075),
    "lda + chieu": (0.192, 0.035, 0.023, 0.005, 0.013, 0.004, 0.089),
    "kmeans + chieu": (0.229, 0.046, 0.027, 0.006, 0.014, 0.004, 0.096),
    "random + martschat": (0.254, 0.049, 0.044, 0.009, 0.037, 0.007, 0.352),
    "lda + martschat": (0.289, 0.068, 0.062, 0.017, 0.052, 0.015, 0.387),
    "kmeans + martschat": (0.291, 0.071, 0.061, 0.017, 0.051, 0.015, 0.376),
    "random + ghalandari": (0.253, 0.048, 0.068, 0.015, 0.058, 0.013, 0.414),
    "lda + ghalandari": (0.268, 0.062, 0.085, 0.025, 0.076, 0.024, 0.440),
    "kmeans + ghalandari": (0.284, 0.073, 0.096, 0.030, 0.085, 0.028, 0.467),
    "2SAPS": (0.312, 0.084, 0.096, 0.033, 0.089, 0.029, 0.556),
}

TABLE_4 = {  # for mixtures of one to five topics
    ("none + martschat", "concat_r1"): (0.287, 0.310, 0.214, 0.261, 0.202),
    ("none + martschat", "concat_r2"): (0.061, 0.069, 0.038, 0.044, 0.035),
    ("none + martschat", "align_m1_r1"): (0.053, 0.063, 0.032, 0.041, 0.038),
    ("none + martschat", "align_m1_r2"): (0.011, 0.017, 0.011, 0.007, 0.007),
    ("kmeans + martschat", "concat_r1"): (0.272, 0.364, 0.362, 0.400, 0.390),
    ("kmeans + martschat", "concat_r2"): (0.056, 0.084, 0.085, 0.100, 0.084),
    ("kmeans + martschat", "align_m1_r1"): (0.046, 0.063, 0.082, 0.097, 0.082),
    ("kmeans + martschat", "align_m1_r2"): (0.009, 0.014, 0.026, 0.034, 0.024),
    ("lda + martschat", "concat_r1"): (0.274, 0.332, 0.363, 0.335, 0.273),
    ("lda + martschat", "concat_r2"): (0.054, 0.074, 0.089, 0.079, 0.059),
    ("lda + martschat", "align_m1_r1"): (0.043, 0.057, 0.078, 0.080, 0.065),
    ("lda + martschat", "align_m1_r2"): (0.007, 0.009, 0.027, 0.024, 0.018),
}

TABLE_6_METRICS = ("date_f1", "align_m1_r1", "align_m1_r2")
TABLE_6 = {
    "2SAPS without event selection": (0.475, 0.085, 0.019),
    "2SAPS without timeline selection": (0.502, 0.078, 0.023),
    "2SAPS": (0.556, 0.096, 0.033),
}
