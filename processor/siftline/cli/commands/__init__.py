"""A module for each command or family of commands. Each has an `app`, found by `main`."""
