from blenders import blender  # noqa: F401  (a fixture)
from support import instruction_sets


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"Instruction sets covered here: {', '.join(instruction_sets())}")
