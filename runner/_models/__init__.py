"""How the runner fits, shares and stores each kind of model."""
