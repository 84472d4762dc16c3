"""Reads macOS binaries: with LLVM's tools, but for the signature, which they do not show."""

import hashlib
import re
import struct
from dataclasses import dataclass

from release_files import TOOLCHAINS
from shipped import output_of

# From cs_blobs.h in Apple's kernel.
EMBEDDED_SIGNATURE, CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
ADHOC, LINKER_SIGNED = 0x2, 0x20000
SHA256 = 2


def dump(binary, *options):
    return output_of(TOOLCHAINS / "llvm/bin/llvm-objdump", "--macho", *options, binary)


def load_commands(binary, kind):
    """Each command of that kind, as its fields' names and the first words of their values."""
    commands = re.split(r"^Load command \d+$", dump(binary, "--private-headers"), flags=re.MULTILINE)[1:]
    fields = (dict(re.findall(r"^ *(\S+) (\S+)", command, re.MULTILINE)) for command in commands)
    return [command for command in fields if re.fullmatch(kind, command["cmd"])]


def exports(binary):
    """Those that the loader sees."""
    return set(re.findall(r"^(?:0x\w+|\[re-export\]) +(\S+)", dump(binary, "--exports-trie"), re.MULTILINE))


def imports(binary):
    """For each symbol that it takes from outside, how: such as "external (from libSystem)"."""
    table = output_of(TOOLCHAINS / "llvm/bin/llvm-nm", "--undefined-only", "--format=darwin", binary)
    return {name: f"{kind} {origin}" for kind, name, origin in re.findall(r"\(undefined\) (.*) (\S+) (\(.*\))", table)}


@dataclass
class Signature:
    flags: int
    hash_type: int
    signed_bytes: int
    page_bytes: int
    page_hashes: list[bytes]

    def holds_for(self, data):
        signed = data[: self.signed_bytes]
        pages = (signed[start : start + self.page_bytes] for start in range(0, len(signed), self.page_bytes))
        return self.page_hashes == [hashlib.sha256(page).digest() for page in pages]


def parse_signature(blob):
    magic, _, count, _, start = struct.unpack_from(">5I", blob)
    assert (magic, count) == (EMBEDDED_SIGNATURE, 1)
    directory = blob[start:]
    magic, _, _, flags, hashes, _, _, pages, signed_bytes = struct.unpack_from(">9I", directory)
    hash_bytes, hash_type, _, log_page_bytes = struct.unpack_from("4B", directory, 36)
    assert magic == CODE_DIRECTORY
    page_hashes = [directory[hashes + page * hash_bytes :][:hash_bytes] for page in range(pages)]
    return Signature(flags, hash_type, signed_bytes, 1 << log_page_bytes, page_hashes)
