"""Compiling every kernel now, for an image or a cluster's workers."""

from argparse import Namespace

from algorithms._boosting.compiling import compile_optional_kernels
from algorithms._linear.lasso.quadratic import compile_kernel
from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._models.kernels import BOOSTER, FOREST, NETWORK, load_kernels


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Compile every kernel that is not on disk yet."""
    parse_words(arguments, 0, 0, [])
    load_kernels([FOREST, BOOSTER, NETWORK], terminal.note)
    compile_kernel()
    compile_optional_kernels()
    terminal.say("The code is compiled.")
    return 0
