"""The server's routes. Each module's `add_routes` adds one group of them to the application."""
