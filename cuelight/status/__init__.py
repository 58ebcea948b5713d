"""The board and the decision log, as text for a terminal or a status bar."""
