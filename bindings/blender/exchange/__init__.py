# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports and exports files, for the add-on and for the program. It needs no window and no part of the add-on's UI."""
