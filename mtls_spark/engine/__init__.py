"""What runs the steps. `seam` names the few operations that they need."""
