"""The built-in stages. They use the same hook and API as any other plugin."""
