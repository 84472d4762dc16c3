"""bonewright.h as ctypes, in the header's order and with its names. tests/python/test_abi.py compares the two.

The options' structs may lack the header's last fields: options are set by name, so a new one needs no change here.
"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

# An enumerator's value is its place in its tuple.
STATUSES = ("ok", "bad_input", "over_memory_limit", "cancelled", "out_of_memory", "unavailable", "failed")
NUMBERS = ("float", "double")
DEVICES = ("auto", "cpu", "cuda")
PROPERTIES = ("translation", "rotation", "scale", "amounts")
INTERPOLATIONS = ("linear", "step", "cubic")
KEEPS = ("nothing", "bones", "weights")
AXES = ("swing_x", "twist", "swing_z")
UPS = ("y", "z")
ARGUMENT_TYPES = ("text", "number", "option")
TOOLS = ("bake", "budget", "correct", "run")
OPTION_TYPES = ("integer", "number", "switch", "choice", "text", "names")
NO_CLIP = -1
MAX_ARGUMENTS = 12

Floats = POINTER(c_float)
Doubles = POINTER(c_double)
Indices = POINTER(c_uint32)
Handle = c_void_p

bw_frame_callback = CFUNCTYPE(c_int32, c_void_p, c_size_t, Floats)
bw_progress_callback = CFUNCTYPE(c_int32, c_void_p, c_char_p, c_double)
bw_write_callback = CFUNCTYPE(c_int32, c_void_p, c_void_p, c_size_t)
bw_task = CFUNCTYPE(None, c_void_p, c_uint32)
bw_scheduler_callback = CFUNCTYPE(None, c_void_p, c_uint32, bw_task, c_void_p)


def _struct(name: str, /, **fields: Any) -> Any:
    return type(name, (Structure,), {"_fields_": list(fields.items())})


def _sized_struct(name: str, /, **fields: Any) -> Any:
    return _struct(name, struct_size=c_size_t, **fields)


bw_error = _struct("bw_error", message=c_char * 1024)
bw_argument = _struct(
    "bw_argument",
    type=c_int32,
    start=c_uint32,
    end=c_uint32,
    reserved=c_uint32,
    name=c_char_p,
    value=c_char_p,
    number=c_double,
)
bw_message = _sized_struct(
    "bw_message", code=c_char_p, text=c_char_p, argument_count=c_size_t, arguments=bw_argument * MAX_ARGUMENTS
)
bw_vectors = _struct("bw_vectors", data=c_void_p, count=c_size_t, stride=c_size_t, type=c_int32)
bw_faces = _struct("bw_faces", corners=Indices, corner_count=c_size_t, starts=Indices, count=c_size_t)
bw_target = _sized_struct(
    "bw_target",
    name=c_char_p,
    positions=POINTER(bw_vectors),
    normals=POINTER(bw_vectors),
    faces=POINTER(bw_faces),
    bones=c_uint32,
    influences=c_uint32,
)
bw_engine_profile = _sized_struct(
    "bw_engine_profile",
    name=c_char_p,
    influences=c_uint32,
    most_influences=c_uint32,
    rounding=c_uint32,
    least_weight=c_float,
)
bw_solve_options = _sized_struct(
    "bw_solve_options",
    bones=c_int32,
    influences=c_uint32,
    engine=c_int32,
    quality=c_int32,
    iterations=c_uint32,
    smoothness=c_float,
    rest=c_int32,
    rest_frame=c_int32,
    max_gap_mm=c_double,
)
bw_key_options = _sized_struct(
    "bw_key_options",
    prefix=c_char_p,
    every=c_size_t,
    fps=c_double,
    tolerance_mm=c_double,
    loop=c_size_t,
    loop_seconds=c_double,
    other_clips=c_int32,
    positive_amounts=c_int32,
    loop_clips=POINTER(c_char_p),
    loop_clip_count=c_size_t,
    find_loop_seconds=c_double,
)
bw_run_options = _sized_struct(
    "bw_run_options",
    max_memory=c_uint64,
    threads=c_uint32,
    device=c_int32,
    simd=c_char_p,
    progress=bw_progress_callback,
    progress_user=c_void_p,
    scheduler=bw_scheduler_callback,
    scheduler_user=c_void_p,
    cuda_module=c_char_p,
    preview_bytes=c_uint64,
    fail_above_mm=c_double,
)
bw_device_info = _sized_struct(
    "bw_device_info", device=c_int32, usable=c_int32, memory=c_uint64, name=c_char * 256, reason=c_char * 1024
)
bw_node = _sized_struct(
    "bw_node", name=c_char_p, parent=c_int64, translation=c_double * 3, rotation=c_double * 4, scale=c_double * 3
)
bw_influence = _struct("bw_influence", joint=c_uint32, weight=c_float)
bw_mesh = _sized_struct(
    "bw_mesh",
    name=c_char_p,
    vertex_count=c_size_t,
    positions=Floats,
    normals=Floats,
    faces=POINTER(bw_faces),
    influences=c_size_t,
    skin=POINTER(bw_influence),
    joint_count=c_size_t,
    joints=Indices,
    inverse_binds=Floats,
    shape_count=c_size_t,
)
bw_shape = _sized_struct(
    "bw_shape",
    name=c_char_p,
    offsets=Floats,
    normal_offsets=Floats,
    amount=c_double,
    vertices=Indices,
    vertex_count=c_size_t,
)
bw_clip = _sized_struct("bw_clip", name=c_char_p, duration=c_double, channel_count=c_size_t)
bw_channel = _sized_struct(
    "bw_channel",
    target=c_size_t,
    property=c_int32,
    interpolation=c_int32,
    key_count=c_size_t,
    times=Floats,
    value_count=c_size_t,
    values=Floats,
)
bw_model_counts = _sized_struct("bw_model_counts", nodes=c_size_t, meshes=c_size_t, clips=c_size_t)
bw_rig = _sized_struct(
    "bw_rig",
    model=Handle,
    bones=Indices,
    bone_count=c_size_t,
    meshes=Indices,
    mesh_count=c_size_t,
    up=c_double * 3,
)
bw_collider = _sized_struct("bw_collider", bone=c_char_p, node=c_size_t, ends=c_double * 6, radii=c_double * 2)
bw_start = _sized_struct(
    "bw_start",
    keep=c_int32,
    model=Handle,
    meshes=Indices,
    mesh_count=c_size_t,
    bones=Indices,
    bone_count=c_size_t,
    locked_bones=Indices,
    locked_bone_count=c_size_t,
    locked_vertices=Indices,
    locked_vertex_count=c_size_t,
)
bw_budget_options = _sized_struct(
    "bw_budget_options",
    influences=c_uint32,
    engine=c_int32,
    clips=POINTER(c_char_p),
    clip_count=c_size_t,
    remove_bones=POINTER(c_char_p),
    remove_count=c_size_t,
    fps=c_double,
    target=Handle,
    metres_per_unit=c_double,
    helper_bones=c_uint32,
    deformer=c_int32,
    smoothing=c_uint32,
    smoothing_type=c_int32,
    auto_smoothing=c_int32,
    reserved=c_int32,
)
bw_correct_options = _sized_struct(
    "bw_correct_options",
    clips=POINTER(c_char_p),
    clip_count=c_size_t,
    skip_joints=POINTER(c_char_p),
    skip_count=c_size_t,
    fps=c_double,
    metres_per_unit=c_double,
    sample_every_deg=c_double,
    skip_below_mm=c_double,
    every=c_uint32,
    mixed_poses=c_uint32,
    max_keys=c_uint32,
    twist=c_uint32,
    twist_axis=c_int32,
    amounts=c_int32,
    skinning=c_int32,
    deformer=c_int32,
    smoothing=c_uint32,
    smoothing_type=c_int32,
    target=Handle,
    target_kind=c_int32,
    engine=c_int32,
    influences=c_uint32,
    auto_smoothing=c_int32,
    auto_max_keys=c_int32,
    reserved=c_int32,
    skip_vertices=Indices,
    skip_vertex_count=c_size_t,
    skip_meshes=POINTER(c_char_p),
    skip_mesh_count=c_size_t,
)
bw_drivers_info = _sized_struct(
    "bw_drivers_info", joints=c_size_t, keys=c_size_t, json=c_char_p, garments=c_size_t, helpers=c_size_t
)
bw_driver_joint = _sized_struct(
    "bw_driver_joint", bone=c_char_p, parent=c_char_p, node=c_size_t, rest=c_double * 4, frame=c_double * 4
)
bw_driver_key = _sized_struct("bw_driver_key", shape=c_char_p, joint=c_uint32, axis=c_int32, angles=c_double * 4)
bw_spring_joint = _struct(
    "bw_spring_joint",
    tail=c_double * 3,
    stiffness=c_double,
    gravity_power=c_double,
    gravity_direction=c_double * 3,
    drag_force=c_double,
    hit_radius=c_double,
)
bw_spring_collider = _struct("bw_spring_collider", input=c_size_t, ends=c_double * 6, radius=c_double)
bw_bone_driver = _sized_struct(
    "bw_bone_driver",
    name=c_char_p,
    inputs=POINTER(c_char_p),
    input_count=c_size_t,
    outputs=POINTER(c_char_p),
    output_count=c_size_t,
    simulated=POINTER(c_char_p),
    simulated_count=c_size_t,
    detail_keys=POINTER(c_char_p),
    detail_key_count=c_size_t,
    input_nodes=POINTER(c_size_t),
    output_nodes=POINTER(c_size_t),
    springs=POINTER(bw_spring_joint),
    spring_colliders=POINTER(bw_spring_collider),
    spring_collider_count=c_size_t,
)
bw_option = _sized_struct(
    "bw_option",
    name=c_char_p,
    tool=c_int32,
    type=c_int32,
    is_input=c_int32,
    reserved=c_int32,
    help=c_char_p,
    section=c_char_p,
    unit=c_char_p,
    least=c_double,
    most=c_double,
    default_number=c_double,
    default_text=c_char_p,
    default_help=c_char_p,
    choices=POINTER(c_char_p),
    choice_count=c_size_t,
    can_be_auto=c_size_t,
)
bw_option_structs = _sized_struct(
    "bw_option_structs",
    solve=POINTER(bw_solve_options),
    keys=POINTER(bw_key_options),
    budget=POINTER(bw_budget_options),
    correct=POINTER(bw_correct_options),
    run=POINTER(bw_run_options),
)
bw_gaps = _sized_struct(
    "bw_gaps",
    worst_mm=c_double,
    typical_mm=c_double,
    rms_mm=c_double,
    worst_clip=c_size_t,
    worst_frame=c_size_t,
    worst_vertex=c_size_t,
    frame_count=c_size_t,
    frame_worst_mm=Floats,
    frame_typical_mm=Floats,
    vertex_count=c_size_t,
    vertex_worst_mm=Floats,
)
bw_figures = _sized_struct(
    "bw_figures",
    facet_deg=c_double,
    shading_deg=c_double,
    rest_stretch=c_double,
    bounds_min=c_double * 3,
    bounds_max=c_double * 3,
    bones=c_uint32,
    influences=c_uint32,
    solve_seconds=c_double,
    notes=c_char_p,
    joints=c_size_t,
    keys=c_size_t,
    frames_worse=c_size_t,
    moved_vertices=c_size_t,
    note_count=c_size_t,
    smoothing=c_size_t,
    key_steps=c_size_t,
)
bw_key_cost = _sized_struct(
    "bw_key_cost",
    shape_bytes=c_uint64,
    animation_bytes=c_uint64,
    memory_bytes=c_uint64,
    mean_active=c_double,
    most_active=c_size_t,
)
bw_key_step = _sized_struct("bw_key_step", keys=c_size_t, typical_mm=c_double, rms_mm=c_double, measured=c_size_t)
bw_bake_figures = _sized_struct(
    "bw_bake_figures",
    growth_steps=c_size_t,
    max_gap_met=c_uint32,
    looped=c_uint32,
    targets=c_size_t,
    shapes=c_size_t,
    keys=c_size_t,
    keys_before=c_size_t,
    pinned_mm=c_double,
    garments=c_size_t,
    loop_cost_mm=c_double,
    detail_keys=c_size_t,
    detail_keys_would_help=c_size_t,
    mesh_bytes=c_uint64,
    detail_bytes=c_uint64,
    animation_bytes=c_uint64,
    clips=c_size_t,
    chains=c_size_t,
)
bw_chain = _sized_struct("bw_chain", name=c_char_p, first_node=c_size_t, bone_count=c_size_t, end_node=c_size_t)
bw_report_clip = _sized_struct(
    "bw_report_clip", name=c_char_p, first_frame=c_size_t, frame_count=c_size_t, looped=c_size_t
)
bw_garment_figures = _sized_struct(
    "bw_garment_figures",
    anchor=c_char_p,
    expected_rms_mm=c_double,
    inside_pct=c_double,
    fit_seconds=c_double,
    simulated_clips=c_size_t,
    other_clips=c_size_t,
    colliders=c_size_t,
    colliders_given=c_size_t,
    springs=c_size_t,
)
bw_simulated_clip = _sized_struct("bw_simulated_clip", name=c_char_p, driven_rms_mm=c_double, left_out_rms_mm=c_double)
bw_other_clip = _sized_struct(
    "bw_other_clip",
    name=c_char_p,
    novelty=c_double,
    inside_pct=c_double,
    stretch=c_double,
    loops=c_uint32,
    simulate_next=c_uint32,
)
bw_growth_step = _sized_struct("bw_growth_step", worst_mm=c_double, bones=c_uint32, measured=c_uint32)
bw_joint = _sized_struct("bw_joint", name=c_char_p, node=c_size_t, gap_mm=c_double, keys=c_size_t)
bw_page_options = _sized_struct("bw_page_options", up=c_int32, title=c_char_p, json=c_char_p)
bw_problem_size = _sized_struct(
    "bw_problem_size", vertices=c_uint64, corners=c_uint64, frames=c_uint64, pulled_frames=c_uint64
)
bw_job_state = _sized_struct("bw_job_state", stage=c_char_p, done=c_double, ended=c_int64)

Signature = tuple[Any, list[Any]]


def _checked(*arguments: Any) -> Signature:
    """The signature of a function that returns a status, and whose last argument is a bw_error."""
    return c_int32, [*arguments, POINTER(bw_error)]


_MADE = POINTER(Handle)
_RUN = POINTER(bw_run_options)
_CORRECT = POINTER(bw_correct_options)
_OPTIONS = (POINTER(bw_solve_options), POINTER(bw_key_options), _RUN)

SIGNATURES: dict[str, Signature] = {
    "bw_version": (c_char_p, []),
    "bw_error_get_message": (c_int32, [POINTER(bw_error), POINTER(bw_message)]),
    "bw_problem_create": _checked(c_size_t, POINTER(bw_faces), _MADE),
    "bw_problem_destroy": (None, [Handle]),
    "bw_problem_set_rest": _checked(Handle, POINTER(bw_vectors), POINTER(bw_vectors)),
    "bw_problem_add_clip": _checked(Handle, c_char_p, c_double),
    "bw_problem_set_clip_start": _checked(Handle, c_size_t),
    "bw_problem_set_clip_name": _checked(Handle, c_size_t, c_char_p),
    "bw_problem_push_frame": _checked(Handle, POINTER(bw_vectors)),
    "bw_problem_borrow_frame": _checked(Handle, POINTER(bw_vectors)),
    "bw_problem_pull_frames": _checked(Handle, c_size_t, bw_frame_callback, c_void_p),
    "bw_problem_pull_frames_in_parallel": _checked(Handle, c_size_t, bw_frame_callback, c_void_p),
    "bw_problem_set_up": _checked(Handle, Doubles),
    "bw_problem_set_importance": _checked(Handle, Floats, c_size_t),
    "bw_problem_set_pins": _checked(Handle, Indices, c_size_t),
    "bw_problem_set_shapes": _checked(Handle, POINTER(c_char_p), c_size_t),
    "bw_problem_add_target": _checked(Handle, POINTER(bw_target)),
    "bw_get_engine": _checked(c_int32, POINTER(bw_engine_profile)),
    "bw_default_solve_options": (None, [POINTER(bw_solve_options), c_size_t]),
    "bw_default_key_options": (None, [POINTER(bw_key_options), c_size_t]),
    "bw_default_run_options": (None, [_RUN, c_size_t]),
    "bw_get_device": _checked(c_size_t, _RUN, POINTER(bw_device_info)),
    "bw_model_create": _checked(POINTER(bw_node), c_size_t, _MADE),
    "bw_model_add_mesh": _checked(Handle, POINTER(bw_mesh)),
    "bw_model_add_shape": _checked(Handle, c_size_t, POINTER(bw_shape)),
    "bw_model_add_clip": _checked(Handle, c_char_p),
    "bw_model_add_channel": _checked(Handle, POINTER(bw_channel)),
    "bw_model_destroy": (None, [Handle]),
    "bw_model_get_counts": _checked(Handle, POINTER(bw_model_counts)),
    "bw_model_get_node": _checked(Handle, c_size_t, POINTER(bw_node)),
    "bw_model_get_mesh": _checked(Handle, c_size_t, POINTER(bw_mesh)),
    "bw_model_get_shape": _checked(Handle, c_size_t, c_size_t, POINTER(bw_shape)),
    "bw_model_get_clip": _checked(Handle, c_size_t, POINTER(bw_clip)),
    "bw_model_get_channel": _checked(Handle, c_size_t, c_size_t, POINTER(bw_channel)),
    "bw_model_get_euler": _checked(Handle, c_size_t, c_size_t, Doubles),
    "bw_model_pose": _checked(Handle, c_int64, c_double, Doubles, Doubles),
    "bw_model_play": _checked(Handle, c_int64, c_double, Floats, Floats),
    "bw_problem_set_rig": _checked(Handle, POINTER(bw_rig)),
    "bw_problem_set_colliders": _checked(Handle, POINTER(bw_collider), c_size_t),
    "bw_find_free_prefix": _checked(c_char_p, c_size_t, POINTER(c_char_p), c_size_t, POINTER(c_size_t)),
    "bw_problem_set_start": _checked(Handle, POINTER(bw_start)),
    "bw_default_budget_options": (None, [POINTER(bw_budget_options), c_size_t]),
    "bw_default_correct_options": (None, [_CORRECT, c_size_t]),
    "bw_list_poses": _checked(Handle, _CORRECT, _RUN, _MADE),
    "bw_delta_mush": _checked(Handle, _CORRECT, _RUN, Floats, c_size_t, c_size_t),
    "bw_model_get_drivers": _checked(Handle, _MADE),
    "bw_model_set_drivers": _checked(Handle, Handle),
    "bw_drivers_from_json": _checked(c_char_p, c_size_t, _MADE),
    "bw_drivers_destroy": (None, [Handle]),
    "bw_drivers_get_info": _checked(Handle, POINTER(bw_drivers_info)),
    "bw_drivers_get_joint": _checked(Handle, c_size_t, POINTER(bw_driver_joint)),
    "bw_drivers_get_key": _checked(Handle, c_size_t, POINTER(bw_driver_key)),
    "bw_drivers_get_garment": _checked(Handle, c_size_t, POINTER(bw_bone_driver)),
    "bw_drivers_get_helper": _checked(Handle, c_size_t, POINTER(bw_bone_driver)),
    "bw_drivers_evaluate": _checked(Handle, Doubles, Floats),
    "bw_drivers_play": _checked(Handle, Handle, c_int64, c_double, Floats),
    "bw_player_create": _checked(Handle, Handle, _MADE),
    "bw_player_destroy": (None, [Handle]),
    "bw_player_get_detail": _checked(Handle, c_size_t, Floats),
    "bw_player_reset": _checked(Handle),
    "bw_player_step": _checked(Handle, c_double, Doubles, Doubles, Floats),
    "bw_drive": _checked(Handle, Handle, Handle, _CORRECT, _MADE),
    "bw_get_option": _checked(c_int32, c_size_t, POINTER(bw_option)),
    "bw_options_create": _checked(c_int32, _MADE),
    "bw_options_destroy": (None, [Handle]),
    "bw_options_set_number": _checked(Handle, c_char_p, c_double),
    "bw_options_set_text": _checked(Handle, c_char_p, c_char_p),
    "bw_options_set_names": _checked(Handle, c_char_p, POINTER(c_char_p), c_size_t),
    "bw_options_check": _checked(Handle),
    "bw_options_get_structs": _checked(Handle, POINTER(bw_option_structs)),
    "bw_report_get_gaps": _checked(Handle, POINTER(bw_gaps)),
    "bw_report_get_baseline": _checked(Handle, POINTER(bw_gaps)),
    "bw_report_get_moved": _checked(Handle, POINTER(bw_gaps), POINTER(bw_gaps)),
    "bw_report_get_joint": _checked(Handle, c_size_t, POINTER(bw_joint)),
    "bw_report_get_key_cost": _checked(Handle, POINTER(bw_key_cost)),
    "bw_report_get_key_step": _checked(Handle, c_size_t, POINTER(bw_key_step)),
    "bw_report_get_figures": _checked(Handle, POINTER(bw_figures)),
    "bw_report_get_bake": _checked(Handle, POINTER(bw_bake_figures)),
    "bw_report_get_garment": _checked(Handle, POINTER(bw_garment_figures)),
    "bw_report_get_simulated_clip": _checked(Handle, c_size_t, POINTER(bw_simulated_clip)),
    "bw_report_get_clip": _checked(Handle, c_size_t, POINTER(bw_report_clip)),
    "bw_report_get_chain": _checked(Handle, c_size_t, POINTER(bw_chain)),
    "bw_report_get_other_clip": _checked(Handle, c_size_t, POINTER(bw_other_clip)),
    "bw_report_get_collider": _checked(Handle, c_size_t, POINTER(bw_collider)),
    "bw_report_get_growth": _checked(Handle, c_size_t, POINTER(bw_growth_step)),
    "bw_report_get_target": _checked(Handle, c_size_t, POINTER(bw_gaps)),
    "bw_report_get_unlooped": _checked(Handle, POINTER(bw_gaps)),
    "bw_report_get_driven": _checked(Handle, POINTER(bw_gaps)),
    "bw_report_get_mixes": _checked(Handle, POINTER(bw_gaps)),
    "bw_report_get_note": _checked(Handle, c_size_t, POINTER(bw_message)),
    "bw_count_worse_frames": _checked(Floats, Floats, c_size_t, POINTER(c_size_t)),
    "bw_report_get_json": _checked(Handle, POINTER(c_char_p)),
    "bw_report_destroy": (None, [Handle]),
    "bw_default_page_options": (None, [POINTER(bw_page_options), c_size_t]),
    "bw_report_write_html": _checked(Handle, POINTER(bw_page_options), bw_write_callback, c_void_p),
    "bw_estimate_bake": _checked(POINTER(bw_problem_size), *_OPTIONS, POINTER(c_uint64)),
    "bw_bake": _checked(Handle, *_OPTIONS, _MADE, _MADE),
    "bw_budget": _checked(Handle, POINTER(bw_budget_options), _RUN, _MADE, _MADE),
    "bw_correct": _checked(Handle, _CORRECT, _RUN, _MADE, _MADE),
    "bw_find_joints": _checked(Handle, _CORRECT, _RUN, _MADE),
    "bw_measure": _checked(Handle, Handle, _RUN, _MADE),
    "bw_compare": _checked(Handle, Handle, _RUN, _MADE),
    "bw_bake_start": _checked(Handle, *_OPTIONS, _MADE),
    "bw_budget_start": _checked(Handle, POINTER(bw_budget_options), _RUN, _MADE),
    "bw_correct_start": _checked(Handle, _CORRECT, _RUN, _MADE),
    "bw_find_joints_start": _checked(Handle, _CORRECT, _RUN, _MADE),
    "bw_drive_start": _checked(Handle, Handle, Handle, _CORRECT, _RUN, _MADE),
    "bw_compare_start": _checked(Handle, Handle, _RUN, _MADE),
    "bw_measure_start": _checked(Handle, Handle, _RUN, _MADE),
    "bw_job_poll": _checked(Handle, c_double, POINTER(bw_job_state)),
    "bw_job_cancel": _checked(Handle),
    "bw_job_finish": _checked(Handle, _MADE, _MADE),
    "bw_job_destroy": (None, [Handle]),
}
