"""Getting the job onto a cluster, and checking that it can run there."""
