"""Reads scrolling text off a grid, from nothing but which pads are lit."""

from scenes.grid.font import letters


def columns_of(lit):
    return [tuple(y for y in range(1, 9) if (x, y) in lit) for x in range(8)]


def read_scroll(pictures):
    """Pictures that are half drawn, or repeat the last, are passed over.

    The text comes in from the right on an empty grid, so each whole picture adds one column.
    """
    columns = [()] * 8
    pictures = [columns_of(each) for each in pictures]
    for picture, following in zip(pictures, [*pictures[1:], None], strict=True):
        # Until a step is drawn to its end, the last column may still be the old one.
        is_finished = following is None or following[:7] != picture[:7]
        if is_finished and picture[:7] == columns[-7:] and picture != columns[-8:]:
            columns.append(picture[7])
    return _letters_in(columns[8:])


def _letters_in(columns):
    text, widest_first = "", sorted(letters().items(), key=lambda each: -len(each[1]))
    while any(columns):
        fitting = ((each, shape) for each, shape in widest_first if columns[: len(shape) + 1] == [*shape, ()])
        letter, shape = next(fitting, ("\ufffd", ()))
        text, columns = text + letter, columns[len(shape) + 1 :]
    return text
