"""The steps that join the other packages: making a Run, and reproducing or comparing Runs."""
