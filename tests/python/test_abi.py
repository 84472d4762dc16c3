"""The header, as a C compiler sees it, against the ctypes side and the built library."""

import ctypes
import importlib.util
import subprocess

import cffi
import pytest

import abi
import bonewright
from bonewright import _abi, _files_abi
from support import ROOT

LIBRARY = ROOT / "build/lib/libbonewright.so"
FILES_LIBRARY = ROOT / "build/lib/libbonewright_files.so"
MIRROR = vars(_abi) | vars(_files_abi)
SIGNATURES = _abi.SIGNATURES | _files_abi.SIGNATURES
HANDLES = ("bw_problem", "bw_model", "bw_report", "bw_job", "bw_drivers", "bw_options", "bw_player")
HANDLES += ("bw_source", "bw_character")
OPTION_STRUCTS = [kind._type_.__name__ for _, kind in _abi.bw_option_structs._fields_[1:]]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """cffi compiles its reading of the header against the header itself, and fails where they differ."""
    builder = cffi.FFI()
    for header in abi.present_header().split('extern "C" {\n#endif')[1:]:
        builder.cdef(header.split("#ifdef __cplusplus")[0].replace("BW_API ", ""))
    builder.set_source(
        "compiled_header",
        "#include <bonewright/files.h>",
        include_dirs=[str(ROOT / "include")],
        extra_link_args=[str(LIBRARY), str(FILES_LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"],
        extra_compile_args=["-O0"],
    )
    spec = importlib.util.spec_from_file_location(
        "compiled_header", builder.compile(str(tmp_path_factory.mktemp("cffi")))
    )
    return importlib.util.module_from_spec(spec)


def c_shape(ffi, kind):
    """A type in terms that both sides share."""
    if kind.kind == "void" or kind.cname.removeprefix("struct ") in HANDLES:
        return None
    if kind.kind == "pointer":
        return ("pointer", c_shape(ffi, kind.item))
    if kind.kind == "array":
        return ("array", c_shape(ffi, kind.item), kind.length)
    if kind.kind == "function":
        return ("function", c_shape(ffi, kind.result), [c_shape(ffi, argument) for argument in kind.args])
    if kind.kind == "struct" or kind.cname in ("char", "float", "double"):
        return kind.cname.removeprefix("struct ")
    return ("signed" if int(ffi.cast(kind, -1)) < 0 else "unsigned", ffi.sizeof(kind))


def python_shape(kind):
    simple = {None: None, ctypes.c_void_p: ("pointer", None), ctypes.c_char_p: ("pointer", "char")}
    simple |= {ctypes.c_char: "char", ctypes.c_float: "float", ctypes.c_double: "double"}
    if kind in simple:
        return simple[kind]
    if issubclass(kind, ctypes._Pointer):
        return ("pointer", python_shape(kind._type_))
    if issubclass(kind, ctypes.Array):
        return ("array", python_shape(kind._type_), kind._length_)
    if issubclass(kind, ctypes._CFuncPtr):
        return ("function", python_shape(kind._restype_), [python_shape(argument) for argument in kind._argtypes_])
    if issubclass(kind, ctypes.Structure):
        return kind.__name__
    return ("signed" if kind(-1).value < 0 else "unsigned", ctypes.sizeof(kind))


def functions_of(compiled):
    return {name for name in dir(compiled.lib) if name.startswith("bw_")}


def test_every_struct_has_the_same_fields_in_the_same_places(compiled):
    """The package sets options by name, in structs that the library owns, so it may lack their newest fields."""
    ffi = compiled.ffi
    names = set(ffi.list_types()[1]) - set(HANDLES)
    assert names == {name for name, value in MIRROR.items() if name.startswith("bw_") and hasattr(value, "_fields_")}
    for name in names:
        ours, theirs = MIRROR[name], ffi.typeof(name).fields
        if name in OPTION_STRUCTS:
            theirs = theirs[: len(ours._fields_)]
        else:
            assert ffi.sizeof(name) == ctypes.sizeof(ours)
        assert [(field, about.offset, c_shape(ffi, about.type)) for field, about in theirs] == [
            (field, getattr(ours, field).offset, python_shape(kind)) for field, kind in ours._fields_
        ]


def test_a_struct_that_may_grow_ends_without_padding(compiled):
    """Or a field added there would be read from an older caller's padding."""
    ffi = compiled.ffi
    for name in set(ffi.list_types()[1]) - set(HANDLES):
        fields = ffi.typeof(name).fields
        if fields[0][0] == "struct_size":
            assert fields[-1][1].offset + ffi.sizeof(fields[-1][1].type) == ffi.sizeof(name), name


def test_every_function_has_the_same_signature(compiled):
    assert functions_of(compiled) == set(SIGNATURES)
    for name, (result, arguments) in SIGNATURES.items():
        theirs = c_shape(compiled.ffi, compiled.ffi.typeof(getattr(compiled.lib, name)))
        assert theirs == ("function", python_shape(result), [python_shape(a) for a in arguments]), name


def test_every_constant_has_the_same_value(compiled):
    """A choice in the table of options is the enum BW_NAME_WORD, where NAME is the option's."""
    enumerations = [("", words) for words in (_abi.STATUSES, _abi.NUMBERS, _abi.PROPERTIES, _abi.INTERPOLATIONS)]
    enumerations += [
        ("device_", _abi.DEVICES),
        ("keep_", _abi.KEEPS),
        ("auto_", ("default", "on", "off")),  # the package sets these by an option's name
        ("up_", _abi.UPS),
        ("axis_", _abi.AXES),
        ("argument_", _abi.ARGUMENT_TYPES),
        ("tool_", _abi.TOOLS),
        ("option_", _abi.OPTION_TYPES),
        ("engine_", bonewright.engines()),
    ]
    options = [option for tool in _abi.TOOLS for option in bonewright.option_table(tool).values()]
    words_of = {}  # a tool may take only the later values of an enum, so the longest list is the enum's
    for option in sorted(options, key=lambda option: len(option.choices)):
        assert set(words_of.get(option.name, ())) <= set(option.choices)
        words_of[option.name] = option.choices
    enumerations += [(f"{name.removesuffix('_type')}_", words) for name, words in words_of.items()]
    ours = {(f"bw_{prefix}{word}".upper(), value) for prefix, words in enumerations for value, word in enumerate(words)}
    assert ours | {("BW_NO_CLIP", _abi.NO_CLIP), ("BW_MAX_ARGUMENTS", _abi.MAX_ARGUMENTS)} == {
        (name, getattr(compiled.lib, name)) for name in dir(compiled.lib) if name.startswith("BW_")
    }


def symbols(*arguments):
    return [
        line.split()[-2:]
        for line in subprocess.check_output(["nm", "--defined-only", *arguments], text=True).splitlines()
        if " " in line
    ]


def test_the_library_exports_the_header_and_nothing_else():
    assert {name for _, name in symbols("--dynamic", LIBRARY)} == set(_abi.SIGNATURES)
    assert {name for _, name in symbols("--dynamic", FILES_LIBRARY)} == set(_files_abi.SIGNATURES)


@pytest.mark.parametrize("simd", ["sse4", "avx2", "avx512"])
def test_wide_kernels_share_no_code_that_an_older_processor_could_be_handed(simd):
    objects = list((ROOT / f"build/src/CMakeFiles/bonewright_{simd}.dir").rglob("*.o"))
    if not objects:
        pytest.skip("not an x86 build")
    shared = [name for kind, name in symbols(*objects) if kind in "WV" and not name.startswith("DW.ref")]
    assert [name for name in shared if simd not in name] == []
