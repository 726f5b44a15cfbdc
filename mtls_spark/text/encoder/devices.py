"""Which GPU a task should use."""

import os
import sys


def choose_device(gpus: int) -> str:
    """Name a device for torch, which sees `gpus` of them. Spark gives a task its GPU, but does not hide the others."""
    if not gpus:
        return "cpu"
    spark = sys.modules.get("pyspark")  # every Spark worker has imported it
    task = spark.TaskContext.get() if spark else None
    given = task.resources().get("gpu") if task else None
    if given and given.addresses:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        addresses = visible.split(",") if visible else [str(number) for number in range(gpus)]
        if given.addresses[0] in addresses:
            return f"cuda:{addresses.index(given.addresses[0])}"
    return f"cuda:{os.getpid() % gpus}"
