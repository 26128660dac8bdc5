"""The sentences of the Notices about keys and models of a request."""
