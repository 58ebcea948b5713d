"""The app-server that a launcher runs for its terminal."""
