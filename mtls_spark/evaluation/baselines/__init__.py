"""The paper's nine baselines (section 6.2): divide the articles into segments, and summarize each as a timeline."""

DIVISIONS = ("random", "lda", "kmeans", "none")
SUMMARIES = ("chieu", "martschat", "ghalandari")
