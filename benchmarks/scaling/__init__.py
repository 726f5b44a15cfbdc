"""How the job's time and memory grow with its input and with its history."""
