"""The Run folder and the saved model: writing, reading and upgrading them."""
