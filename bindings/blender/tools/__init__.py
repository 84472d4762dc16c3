# SPDX-License-Identifier: GPL-3.0-or-later
"""The tools, each as `Steps` from its options to an `ToolResult`."""
