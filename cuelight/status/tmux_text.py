"""Text for tmux, which takes `#` for the start of a variable, a style or a command."""


def for_tmux(text: str) -> str:
    """Releases of tmux differ in how they read `##[`, so that pair is parted."""
    return text.replace("#[", "# [").replace("#", "##")
