"""The sentences of the Notices about fits that warned, failed or were left out."""
