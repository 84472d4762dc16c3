# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes gaps and sizes for the user."""


def gap_text(mm: float) -> str:
    """Short enough for a column of the sidebar, where Blender would cut digits out of a longer figure."""
    if mm == 0:
        return "0 mm"
    if mm >= 1e11:
        return f"{mm / 1e6:.0e} km"
    if mm >= 1e5:
        return f"{mm / 1e3:.0f} m" if mm < 1e8 else f"{mm / 1e6:.0f} km"
    return f"{mm:.{0 if mm >= 100 else 1 if mm >= 10 else 2 if mm >= 0.1 else 4}f} mm"


def bytes_text(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"
