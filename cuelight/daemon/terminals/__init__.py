"""The terminals that rows run in: finding them, going there, and noticing that the user is there."""
