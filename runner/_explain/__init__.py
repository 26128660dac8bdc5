"""Which columns a model's predictions depend on, and how."""
