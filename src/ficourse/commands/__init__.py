"""One module for each subcommand of `ficourse`."""
