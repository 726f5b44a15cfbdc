"""The experiments of Yu et al. (2021), and ours, in one resumable command. docs/figures.md explains them."""
