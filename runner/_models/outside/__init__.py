"""Other people's estimators: making, fitting, identifying and storing them."""
