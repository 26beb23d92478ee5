"""Colours that colour-blind readers can tell apart, as plain data that any painter can use."""

INK = "#1f2328"
MUTED = "#656d76"
FAINT = "#d0d7de"

# Okabe and Ito's colours first, then some of Paul Tol's.
CLASS_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#999933",
    "#882255",
    "#777777",
)

# Negative has the colour of class 0 and positive that of class 1, since class 1 is z >= 0.
NEGATIVE, ZERO, POSITIVE = CLASS_COLOURS[0], "#f7f7f7", CLASS_COLOURS[1]
SIGNED_SCALE = (NEGATIVE, ZERO, POSITIVE)


def class_colour(code: int) -> str:
    """Colours repeat after ten classes, so a painter should vary the marker too."""
    return CLASS_COLOURS[code % len(CLASS_COLOURS)]
