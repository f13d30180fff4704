"""The subcommands of `kinmt`. Each module has `main(options)`, and is imported only when it is asked for."""
