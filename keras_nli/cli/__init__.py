"""The command-line interface. These modules only parse arguments and print results."""
