# SPDX-License-Identifier: GPL-3.0-or-later
"""Rewrites an FBX file's takes with a keyframe on every frame, which is all that Blender's importers play rightly."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..scene.matrices import Array
from ..scene.steps import Refusal, quoted_list
from .fbx_curves import LINEAR, Curve
from .fbx_tree import Document, Node, setting
from .names import made_unique
from .rates import DEFAULT_RATE, USUAL_RATES, clip_rate, rate_under

_TIME_MODES = {  # the frame rates of the FBX SDK's FbxTime::EMode
    **{1: 120, 2: 100, 3: 60, 4: 50, 5: 48, 6: 30, 7: 30, 8: 30 / 1.001, 9: 30 / 1.001, 10: 25, 11: 24, 12: 1000},
    **{13: 24 / 1.001, 15: 96, 16: 72, 17: 60 / 1.001, 18: 120 / 1.001},
}
_WRITTEN_MODE = 6
_TICKS, _TICKS_SINCE_2020 = 46186158000, 141120000  # in a second
_XYZ = (b"d|X", b"d|Y", b"d|Z")
_ROTATION, _SCALE = b"Lcl Rotation", b"Lcl Scaling"
_CHANNELS = {b"Lcl Translation": _XYZ, _ROTATION: _XYZ, _SCALE: _XYZ, b"DeformPercent": (b"d|DeformPercent",)}
_MOST_FRAMES = 1_000_000
_SCALES_ON_OWN_AXES, _INHERITS_MATRIX, _IGNORES_PARENT_SCALE = range(3)  # a node's InheritType

Property = tuple[Node, bytes]  # an object, and the name of one of its properties


@dataclass
class Take:
    name: str
    fps: float = DEFAULT_RATE
    start: float = 0  # in seconds
    length: float = 0
    curves: dict[Property, dict[bytes, Curve]] = field(default_factory=dict)  # by channel
    layers: int = 0  # that have curves

    @property
    def seconds(self) -> Array:
        return self.start + np.arange(math.ceil(self.length * self.fps - 0.05) + 1) / self.fps

    @property
    def all_curves(self) -> list[Curve]:
        return [curve for channels in self.curves.values() for curve in channels.values()]

    @property
    def keyed_span(self) -> tuple[float, float]:
        return min(curve.seconds[0] for curve in self.all_curves), max(curve.seconds[-1] for curve in self.all_curves)

    @property
    def is_cut(self) -> bool:
        return bool((np.abs(self.keyframes - self.length / 2) > (self.length + 1 / self.fps) / 2).any())

    def set_span(self, start: float, stop: float, stated_rate: float) -> None:
        self.start, self.length = start, stop - start
        self.fps = clip_rate(self.keyframes, self.length, stated_rate)
        if (frames := self.length * self.fps) > _MOST_FRAMES:
            raise Refusal(f'"{self.name}" claims {frames:.0f} frames, and Blender plays up to {_MOST_FRAMES}')

    @property
    def keyframes(self) -> Array:
        """The times of those that move something, from the start."""
        return np.unique(np.concatenate([[], *(c.seconds for c in self.all_curves if c.moves)])) - self.start


def stated_rate(document: Document) -> float:
    settings = document.root.child("GlobalSettings")
    mode, custom = (next(iter(settings.setting(name)), 0) for name in (b"TimeMode", b"CustomFrameRate"))
    return _TIME_MODES.get(mode) or (float(custom) if float(custom) > 0 else DEFAULT_RATE)


def blinking(document: Document) -> list[str]:
    """The nodes whose visibility changes."""
    return [
        document.name_of(model)
        for model in document.objects("Model")
        if any(
            len(np.unique(curve.numbers("KeyValueFloat") > 0)) > 1
            for group, name in document.source_properties(model)
            if name == b"Visibility"
            for curve in document.sources(group, "AnimationCurve")
        )
    ]


def resample_takes(document: Document, notes: list[str], *, one_rate: bool) -> dict[str, Take]:
    """Returns the takes by their new names in the file. There, each frame is one of Blender's, from frame 0 on."""
    stacks = document.objects("AnimationStack")
    names = made_unique([document.name_of(stack) for stack in stacks])
    takes = [take for stack, name in zip(stacks, names, strict=True) if (take := _read(document, stack, name)).curves]
    if len(takes) == 1 and takes[0].is_cut:  # several often share their keyframes, and each is a range of those
        notes.append(_fit_to_keyframes(takes[0], stated_rate(document)))
    if one_rate and takes:
        _share_rate(takes, notes)
    notes += _notes(document, takes)
    compensated = _compensate_scale(document, takes)

    kinds = ("AnimationStack", "AnimationLayer", "AnimationCurveNode", "AnimationCurve")
    document.remove([node for kind in kinds for node in document.objects(kind)])
    document.root.child("Takes").children = []
    document.root.child("GlobalSettings").put_setting(setting(b"TimeMode", b"enum", "I", _WRITTEN_MODE))
    keyed = dict.fromkeys(found for take in takes for found in take.curves)
    animated = {found: None for found in keyed if not _is_idle(found, takes, keyed)} | compensated
    renamed = {f"Take{index}": take for index, take in enumerate(takes)}
    for name, take in renamed.items():
        _write(document, name, take, animated)
    return renamed


def _ticks_per_second(document: Document) -> int:
    header = document.root.child("FBXHeaderExtension")
    stated = header.child("OtherFlags").value("TCDefinition") if header.value("FBXHeaderVersion", 0) >= 1004 else None
    is_old = document.version < 8000 if stated is None else stated == 127
    return _TICKS if is_old else _TICKS_SINCE_2020


def _read(document: Document, stack: Node, name: str) -> Take:
    """A take lasts as long as it says, as in the engines, and otherwise from its first keyframe to its last."""
    ticks, stated = _ticks_per_second(document), stated_rate(document)
    layers = [layer for layer in document.sources(stack, "AnimationLayer") if layer.setting(b"Mute") != [1]]
    filled = [curves for layer in layers if (curves := _curves_of(document, layer, ticks))]
    if not filled:
        return Take(name)
    take = Take(name, curves=filled[0], layers=len(filled))
    start, stop = (next(iter(stack.setting(end)), 0) / ticks for end in (b"LocalStart", b"LocalStop"))
    if not 0 < (stop - start) * stated < _MOST_FRAMES:
        start, stop = take.keyed_span
    take.set_span(start, stop, stated)
    return take


def _fit_to_keyframes(take: Take, stated: float) -> str:
    """Returns a note."""
    said = round(take.length * take.fps) + 1
    take.set_span(*take.keyed_span, stated)
    return (
        f'"{take.name}" says that it has {said} frames, but all {len(take.seconds)} that its keyframes span are played.'
    )


def _curves_of(document: Document, layer: Node, ticks: int) -> dict[Property, dict[bytes, Curve]]:
    found: dict[Property, dict[bytes, Curve]] = {}
    for group in document.sources(layer, "AnimationCurveNode"):
        targets = [(target, name) for target, name in document.target_properties(group) if name in _CHANNELS]
        for node, channel in document.source_properties(group) if targets else ():
            if node.kind == "AnimationCurve" and len((curve := Curve(node, document, ticks)).seconds):
                for target in targets:
                    found.setdefault(target, {}).setdefault(channel, curve)
    return found


def _share_rate(takes: list[Take], notes: list[str]) -> None:
    rates = [take.fps for take in takes]
    times = np.concatenate([take.seconds - take.start for take in takes])
    shared = rate_under(times, [*rates, *USUAL_RATES]) or max(rates)
    if longer := [take.name for take in takes if not rate_under(np.array([take.length]), [shared])]:
        notes.append(f"At {shared:g} frames a second, {quoted_list(longer)} had to be lengthened to a whole frame.")
    for take in takes:
        take.fps = shared


def _values(take: Take, animated: Property) -> Array:
    """Channels x frames. A channel with no curve in this take has the object's own value."""
    (node, name), seconds = animated, take.seconds
    channels, curves = _CHANNELS[name], take.curves.get(animated, {})
    own = node.setting(name) or node.child(name.decode()).values or [name == _SCALE] * len(channels)
    return np.array(
        [
            curves[channel].at(seconds) if channel in curves else np.full(len(seconds), float(value))
            for channel, value in zip(channels, own, strict=False)
        ]
    )


def _is_idle(animated: Property, takes: list[Take], keyed: Collection[Property]) -> bool:
    """Whether a rotated node's translation or scale is keyed only at its own value, as most are. That saves time."""
    node, name = animated
    if name == _ROTATION or (node, _ROTATION) not in keyed:
        return False
    own = dict(zip(_XYZ, _values(Take(""), animated)[:, 0], strict=False))
    curves = [pair for take in takes for pair in take.curves.get(animated, {}).items()]
    return all(curve.stays_at(own.get(channel, 0)) for channel, curve in curves)


def _write(document: Document, name: str, take: Take, animated: dict[Property, Property | None]) -> None:
    """`animated` has, for each property, any other by which it is to be divided."""
    ticks = np.arange(len(take.seconds)) * (_ticks_per_second(document) // int(_TIME_MODES[_WRITTEN_MODE]))
    stack, layer = (
        document.add("AnimationStack", name, b"AnimStack"),
        document.add("AnimationLayer", name, b"AnimLayer"),
    )
    document.connect(layer, stack)
    for (target, its_name), divisor in animated.items():
        group = document.add("AnimationCurveNode", "", b"AnimCurveNode", b"", settings := Node("Properties70"))
        document.connect(group, layer)
        document.connect(group, target, its_name)
        rows = _values(take, (target, its_name)) / (_values(take, divisor) if divisor else 1)
        for channel, values in zip(_CHANNELS[its_name], rows, strict=False):
            settings.children.append(setting(channel, b"Number", "D", float(values[0])))
            kept = slice(None) if np.ptp(values) else slice(None, None, max(1, len(values) - 1))
            curve = document.add("AnimationCurve", "", b"AnimCurve")
            curve.put("KeyTime", "l", ticks[kept])
            curve.put("KeyValueFloat", "f", values[kept])
            curve.put("KeyAttrFlags", "i", np.array([LINEAR]))
            curve.put("KeyAttrDataFloat", "f", np.zeros(4, int))
            curve.put("KeyAttrRefCount", "i", np.array([len(ticks[kept])]))
            document.connect(curve, group, channel)


def _notes(document: Document, takes: list[Take]) -> list[str]:
    bake = "Bake the animation when you export it, or export it as Alembic."
    kinds = (
        ([t.name for t in takes if t.layers > 1], "Only the first animation layer of {} is played. " + bake),
        (
            [t.name for t in takes if any(curve.is_approximated(t.seconds) for curve in t.all_curves)],
            "In {}, tangents with tension, continuity or bias are played as plain ones. " + bake,
        ),
        ([t.name for t in takes if t.is_cut], "Keyframes before the start or after the end of {} are not played."),
        (
            _scaled_otherwise(document, takes),
            "In the file, {} inherit scale in a way that Blender may not play exactly, such as Maya's Segment Scale "
            "Compensate. If they are misplaced, export the animation as Alembic instead.",
        ),
    )
    return [words.format(quoted_list(names)) for names, words in kinds if names]


def _parent_scales(document: Document, takes: list[Take], inherits: int) -> Iterator[tuple[Node, Node, Array]]:
    """Each node with that InheritType, its parent, and the parent's scale on all frames."""
    for node in document.objects("Model"):
        if next(iter(node.setting(b"InheritType")), _SCALES_ON_OWN_AXES) == inherits:
            for parent in document.targets(node, "Model"):
                yield node, parent, np.hstack([_values(take, (parent, _SCALE)) for take in takes or [Take("")]])


def _differ(scales: Array, others: Array | float) -> bool:
    return not np.allclose(scales, others, rtol=1e-4, atol=0)


def _compensate_scale(document: Document, takes: list[Take]) -> dict[Property, Property]:
    """Maya's Segment Scale Compensate. Dividing by the parent's scale does the same, if that is uniform."""
    divisors = {}
    for node, parent, scales in _parent_scales(document, takes, _IGNORES_PARENT_SCALE) if takes else ():
        if _differ(scales, 1) and not _differ(scales, scales[0]) and scales.all():
            node.put_setting(setting(b"InheritType", b"enum", "I", _INHERITS_MATRIX))
            divisors[node, _SCALE] = parent, _SCALE
    return divisors


def ignoring_parent_scale(document: Document, takes: list[Take]) -> list[str]:
    """The nodes that `resample_takes` has left to compensate a scale."""
    scaled = _parent_scales(document, takes, _IGNORES_PARENT_SCALE)
    return [document.name_of(node) for node, _, scales in scaled if _differ(scales, 1)]


def _scaled_otherwise(document: Document, takes: list[Take]) -> list[str]:
    """The nodes that do not take their parent's scale as a part of its matrix, unless that is played rightly."""
    nodes = [
        node
        for inherits in (_IGNORES_PARENT_SCALE, _SCALES_ON_OWN_AXES)
        for node, _, scales in _parent_scales(document, takes, inherits)
        if _differ(scales, 1 if inherits == _IGNORES_PARENT_SCALE and not takes else scales[0])
    ]
    return [document.name_of(node) for node in nodes]
