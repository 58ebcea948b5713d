"""Draws the README's picture of the grid: python -m docs.draw_grid FILE.

The lights are those that a real daemon has sent to an emulated Launchpad Mini MK3. Only the case and the
labels are added here. It needs Pillow and the DejaVu fonts.
"""

import sys

from PIL import Image, ImageColor, ImageDraw, ImageFont

from docs.screenshot import fill
from scenes.frame import APPROVE_COLUMN, FIRST_OPTION_COLUMN, RAIL, SCENE_COLUMN, STOP
from surface.legend import INKS
from tests.rig.desk import Desk

WIDTH, HEIGHT = 960, 650
LEFT, TOP, PITCH, PAD = 40, 84, 52, 44
SHARPNESS = 3  # Pillow draws jagged edges, so it is drawn larger and then reduced
PAPER, CASE, UNLIT, INK, FAINT_INK = "#0e0f12", "#1d1f25", "#30333b", "#f0f1f4", "#a4a9b4"
BRIGHTNESS = {"bright": 1, "medium": 0.7, "dim": 0.45}

# For each agent of `fill`: a light to wait for, and what its row means.
ROWS = {
    "api": ((FIRST_OPTION_COLUMN, 1), "is working: pads 5-8 show its progress"),
    "worker": ((APPROVE_COLUMN, 2), "asks to edit a file: pad 4 is blue"),
    "web": ((APPROVE_COLUMN, 3), "asks to run a command: pad 4 is amber"),
    "release": ((APPROVE_COLUMN, 4), "asks for something risky: pad 4 is red"),
    "cart": ((0, 5), "is done, with a question and a risky command"),
    "nightly": ((3, 6), "has failed"),
    "billing": ((2, 7), "has a question"),
}


def lights():
    with Desk() as desk:
        desk.settings("approval_timeout = 600")
        desk.daemon()
        pad = desk.pad()
        fill(desk, long_names=False)
        desk.row(id="cart", state="idle")
        pad.select(2)
        for place in [RAIL["approve"], STOP, *(place for place, _ in ROWS.values())]:
            pad.lit(place)
        return pad.device.picture


def centre(x, y):
    return LEFT + x * PITCH + PAD / 2, TOP + y * PITCH + PAD / 2


def colour_of(led):
    if led is None:
        return UNLIT
    share, ink, unlit = BRIGHTNESS[led.level], *map(ImageColor.getrgb, (INKS[led.hue], UNLIT))
    return tuple(round(on * share + off * (1 - share)) for on, off in zip(ink, unlit, strict=True))


class Drawing:
    def __init__(self):
        self._image = Image.new("RGB", (WIDTH * SHARPNESS, HEIGHT * SHARPNESS), PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, corners, radius, colour):
        self._pen.rounded_rectangle([each * SHARPNESS for each in corners], radius * SHARPNESS, colour)

    def line(self, *points):
        self._pen.line([(x * SHARPNESS, y * SHARPNESS) for x, y in points], FAINT_INK, SHARPNESS)

    def text(self, x, y, words, anchor="mm", bold=False):
        font = ImageFont.truetype("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf", 15 * SHARPNESS)
        self._pen.text((x * SHARPNESS, y * SHARPNESS), words, INK if bold else FAINT_INK, font, anchor)

    def save(self, path):
        reduced = self._image.resize((WIDTH * 3 // 2, HEIGHT * 3 // 2), Image.Resampling.LANCZOS)
        reduced.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(path, optimize=True)


def draw_device(drawing, leds):
    drawing.box((LEFT - 14, TOP - 14, LEFT + 9 * PITCH + 6, TOP + 9 * PITCH + 6), 16, CASE)
    for column, line in {(x, y) for x in range(9) for y in range(9)} - {(SCENE_COLUMN, 0)}:
        is_button = line == 0 or column == SCENE_COLUMN
        (x, y), half = centre(column, line), PAD / 2 - (4 if is_button else 0)
        colour = colour_of(leds.get((column, line)))
        drawing.box((x - half, y - half, x + half, y + half), half if is_button else 5, colour)
    for column in range(8):
        drawing.text(*centre(column, 8), str(column + 1))


def name_controls(drawing):
    words_at, bottom = LEFT + 9 * PITCH + 24, TOP + 9 * PITCH
    for name, control in RAIL.items():
        x, rise = centre(*control)[0], 54 if control.x % 2 else 32
        drawing.text(x, TOP - rise, name.capitalize(), bold=True)
        drawing.line((x, TOP - rise + 11), (x, TOP + 2))
    drawing.text(words_at, centre(0, 0)[1], "Most top buttons act on the selected row, here row 2.", "lm")
    for name, ((_, line), meaning) in ROWS.items():
        drawing.text(words_at, centre(0, line)[1], name, "lm", bold=True)
        drawing.text(words_at + 74, centre(0, line)[1], meaning, "lm")

    first, last = centre(0, 8)[0] - PAD / 2, centre(3, 8)[0] + PAD / 2
    drawing.line((first, bottom + 12), (first, bottom + 20), (last, bottom + 20), (last, bottom + 12))
    drawing.text((first + last) / 2, bottom + 38, "State", bold=True)
    for column, name in (APPROVE_COLUMN, "Approve"), (APPROVE_COLUMN + 2, "Reject"):
        x = centre(column, 8)[0]
        drawing.line((x, bottom - 6), (x, bottom + 26))
        drawing.text(x, bottom + 38, name, bold=True)
    x = centre(SCENE_COLUMN, 8)[0]
    drawing.line((x, bottom - 10), (x, bottom + 38), (words_at - 8, bottom + 38))
    drawing.text(words_at, bottom + 38, "Scene buttons", "lm", bold=True)
    drawing.text(words_at, bottom + 60, "Press one to select its row. Keep it down to read it.", "lm")


if __name__ == "__main__":
    drawing = Drawing()
    draw_device(drawing, lights())
    name_controls(drawing)
    drawing.save(sys.argv[1])
