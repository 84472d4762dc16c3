"""files.h as ctypes, in the header's order and with its names. tests/python/test_abi.py compares the two."""

from ctypes import CFUNCTYPE, POINTER, c_char, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

from ._abi import Handle, Indices, Signature, _sized_struct, _struct, bw_error

Names = POINTER(c_char_p)

bw_note_callback = CFUNCTYPE(None, c_void_p, c_char_p)
bw_poll_callback = CFUNCTYPE(c_int32, c_void_p)

bw_file_error = _struct("bw_file_error", message=c_char * 8192, cause=bw_error)
bw_file_options = _sized_struct(
    "bw_file_options",
    blender=c_char_p,
    python=c_char_p,
    note=bw_note_callback,
    poll=bw_poll_callback,
    user=c_void_p,
    outside_files=c_int64,
)
bw_source_options = _sized_struct(
    "bw_source_options",
    clips=Names,
    clip_count=c_size_t,
    objects=Names,
    object_count=c_size_t,
    mesh=c_char_p,
    rest=c_char_p,
    first_frame=c_size_t,
    end_frame=c_size_t,
    fps=c_double,
    metres_per_unit=c_double,
    up=c_int32,
    shapes=c_int32,
    merge=c_int32,
    reserved=c_int32,
)
bw_source_info = _sized_struct(
    "bw_source_info", problem=Handle, vertex_count=c_size_t, clips=Names, clip_count=c_size_t
)
bw_character_options = _sized_struct(
    "bw_character_options", driver_table=c_char_p, metres_per_unit=c_double, weld=c_int64
)
bw_bake_inputs = _sized_struct(
    "bw_bake_inputs",
    base=Handle,
    source=Handle,
    target_meshes=POINTER(Handle),
    target_mesh_count=c_size_t,
    fps=c_double,
    shapes=Names,
    shape_count=c_size_t,
)
bw_character_info = _sized_struct(
    "bw_character_info",
    model=Handle,
    body_meshes=Indices,
    body_mesh_count=c_size_t,
    source_meshes=Indices,
    source_mesh_count=c_size_t,
    metres_per_unit=c_double,
    fps=c_double,
    dual_quaternions=c_int64,
)
bw_save_options = _sized_struct(
    "bw_save_options", fps=c_double, engine=c_int32, replace=c_int32, table_is_main_output=c_int64
)


def _checked(*arguments: Any) -> Signature:
    return c_int32, [*arguments, POINTER(bw_file_error)]


_MADE = POINTER(Handle)
_FILES = POINTER(bw_file_options)
_SOURCE = (POINTER(bw_source_options), _FILES, _MADE)

SIGNATURES: dict[str, Signature] = {
    "bw_source_open": _checked(Names, c_size_t, *_SOURCE),
    "bw_source_open_target": _checked(Names, c_size_t, Handle, c_int32, *_SOURCE),
    "bw_source_open_target_mesh": _checked(c_char_p, Handle, c_uint32, c_uint32, *_SOURCE),
    "bw_source_destroy": (None, [Handle]),
    "bw_source_get_info": _checked(Handle, POINTER(bw_source_info)),
    "bw_source_check_frames": _checked(Handle),
    "bw_character_open": _checked(c_char_p, POINTER(bw_character_options), _FILES, _MADE),
    "bw_character_for_source": _checked(Handle, Handle, c_int32, _MADE),
    "bw_character_create": _checked(Handle, _MADE),
    "bw_character_after_bake": _checked(Handle, POINTER(bw_bake_inputs), _MADE),
    "bw_character_after_fit": _checked(Handle, Handle, Handle, _MADE),
    "bw_character_after_drive": _checked(Handle, Handle, Handle, _FILES, _MADE),
    "bw_character_destroy": (None, [Handle]),
    "bw_character_get_info": _checked(Handle, POINTER(bw_character_info)),
    "bw_character_save": _checked(Handle, c_char_p, POINTER(bw_save_options), _FILES),
}
