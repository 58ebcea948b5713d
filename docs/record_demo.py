"""Records the opening of `cuelight demo` in a real terminal, as a GIF: python -m docs.record_demo FILE.

It needs tmux, Pillow and the DejaVu fonts.
"""

import sys
import time
from collections import Counter
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.text import Text

from tests.rig.desk import Desk
from tests.rig.tmux import Terminal

COLUMNS, LINES = 100, 22  # with more lines, the demo would also show its socket's path
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
PAPER, INK, FAINT_INK = "#0e0f12", "#e6e8ec", "#8b909b"
# A terminal's theme chooses its first eight colours. These suit a dark one.
THEME = [PAPER, "#ff6b62", "#4fdc7b", "#ffc247", "#7c9dff", "#f07cf0", "#3ccfff", INK]
FRAME_GAP, COLOURS = 0.06, 127
AFTER_THE_OPENING = "With a plan"


def record():
    """Returns each screen that differed from the one before, with the time at which it was seen."""
    screens = []
    with Desk() as desk:
        desk.env["COLORTERM"] = "truecolor"
        terminal = Terminal(desk, "cuelight", "demo", "--pause", "2", size=(COLUMNS, LINES), quiet=True)
        terminal.shows("Three agents")
        while AFTER_THE_OPENING not in (
            screen := terminal.tmux("capture-pane", "-p", "-e", "-t", terminal.name)
        ):
            assert "q quit" in screen, screen
            if not screens or screen != screens[-1][0]:
                screens.append((screen, time.monotonic()))
            time.sleep(FRAME_GAP)
    return screens


def ink_of(style):
    if style.color is None or style.color.is_default:
        return FAINT_INK if style.dim else INK
    if style.color.number is not None and style.color.number < len(THEME):
        return THEME[style.color.number]
    return style.color.get_truecolor().hex


def draw(screen, fonts):
    image = Image.new("RGB", (COLUMNS * CELL_WIDTH + 2 * MARGIN, LINES * CELL_HEIGHT + 2 * MARGIN), PAPER)
    pen, console = ImageDraw.Draw(image), Console()
    for line, text in enumerate(Text.from_ansi(screen).split()):
        for column, character in enumerate(text.plain):
            if character == " ":
                continue
            style = text.get_style_at_offset(console, column)
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + line * CELL_HEIGHT
            if character in "█▓":  # a font leaves gaps between these, and a terminal does not
                pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), ink_of(style))
            else:
                pen.text((x, y), character, ink_of(style), fonts[bool(style.bold)])
    return image


def palette_of(frames):
    """The most common colours are those of the pads and the text. The rest only smooth the letters' edges."""
    counts = Counter()
    for frame in frames:
        counts |= Counter({colour: count for count, colour in frame.getcolors(frame.width * frame.height)})
    palette = Image.new("P", (1, 1))
    palette.putpalette([part for colour, _ in counts.most_common(COLOURS) for part in colour])
    return palette


def save(screens, path):
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]
    frames = [draw(screen, fonts) for screen, _ in screens]
    # With one palette for all of them, a frame stores only what has changed.
    palette = palette_of(frames)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    milliseconds = [round((end - start) * 1000) for (_, start), (_, end) in pairwise(screens)] + [2000]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


if __name__ == "__main__":
    save(record(), sys.argv[1])
