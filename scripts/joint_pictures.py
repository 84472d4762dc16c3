# SPDX-License-Identifier: GPL-3.0-or-later
"""Close-ups of characters' joints, with plain skinning and with correctives, lit as an engine would."""

import subprocess
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manual import ROOT
from rendering import Surface, View

sys.path.append(str(ROOT.parent / "shared/tools"))

from gltf_player import Asset

PLAIN, CORRECTED = (0.55, 0.55, 0.57), (0.13, 0.4, 0.8)  # colours
WIDTH = 0.28  # of a panel, in metres

# Each file's name in a caption, and its bones at the wrist, elbow, shoulder, ankle, knee and hip.
CHARACTERS = {
    "arnaud": ("Arnaud", "RightHand RightForeArm RightArm RightFoot RightLeg RightUpLeg"),
    "makehuman_moving": ("MakeHuman", "wrist.R lowerarm01.R upperarm01.R foot.R lowerleg01.R upperleg01.R"),
}


def unit(vector: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vector / np.linalg.norm(vector))


def most_bent(asset: Any, bones: list[int], most_degrees: float = 125) -> tuple[str, float, NDArray[Any]]:
    """The clip and the time at which the middle one of three bones is bent most, and their heads then."""
    poses = [
        (clip, seconds, asset.world_matrices(asset.state(clip, seconds))[bones, :3, 3])
        for clip in asset.clips
        for seconds in np.arange(0, asset.duration(clip), 0.1)
    ]
    cosines = np.array([unit(first - middle) @ unit(middle - last) for _, _, (first, middle, last) in poses])
    return poses[int(np.argmin(np.where(cosines > np.cos(np.radians(most_degrees)), cosines, 1)))]


def close_up(asset: Any, clip: str, seconds: float, heads: NDArray[Any], limb: list[int], colour: Any) -> Surface:
    """The skin of the limb's nodes, seen along the joint's axis, with the joint at the origin."""
    (mesh,), state = asset.meshes, asset.state(clip, seconds)
    outer, inner = unit(heads[0] - heads[1]), unit(heads[2] - heads[1])
    up, away = -unit(outer + inner), unit(np.cross(outer, inner))
    axes = np.array([np.cross(away, up), away, up]).T
    positions = (asset.positions(mesh, state) - heads[1]) @ axes + [0, 0, 0.15 * WIDTH]
    nodes = np.array(asset.json["skins"][0]["joints"])[mesh.joints]
    on_limb = np.sum(mesh.weights * np.isin(nodes, limb), axis=1) > 0.8
    triangles = mesh.triangles[on_limb[mesh.triangles].all(axis=1)]
    normals = asset.normals(mesh, state) @ axes
    return Surface(
        positions, triangles, colour, (normals / np.linalg.norm(normals, axis=1)[:, None])[triangles.ravel()]
    )


def joints() -> tuple[dict[str, list[Surface]], View]:
    columns: dict[str, dict[str, list[Surface]]] = {}
    for file, (name, bones) in CHARACTERS.items():
        source = ROOT.parent / f"shared/data/characters/{file}.glb"
        command = ["correct", str(source), "-o", f"{file}.glb", "--engine", "unity"]
        subprocess.run([str(ROOT / "build/bin/bonewright"), *command], check=True)
        plain, corrected = Asset(source), Asset(f"{file}.glb")
        names = [node.get("name") for node in plain.nodes]
        wrist, elbow, shoulder, ankle, knee, hip = map(names.index, bones.split())
        other_shoulder = names.index(names[shoulder].replace(".R", ".L").replace("Right", "Left"))
        for joint, three in (
            ("elbow", [wrist, elbow, shoulder]),
            ("shoulder", [elbow, shoulder, other_shoulder]),
            ("knee", [ankle, knee, hip]),
        ):
            limb = [*range(len(names))] if joint == "shoulder" else [three[0]]
            while joint != "shoulder" and limb[-1] != three[2]:
                limb.append(plain.parent[limb[-1]])
            pose = most_bent(plain, three)
            for asset, caption, colour in ((plain, "plain", PLAIN), (corrected, "corrected", CORRECTED)):
                panel = [close_up(asset, *pose, limb, colour)]
                columns.setdefault(joint + caption, {})[f"{name}: {joint}, {caption}"] = panel
    panels = {caption: panel for column in columns.values() for caption, panel in column.items()}
    return panels, View((0, 0, 0), WIDTH, 0, 0, rows=len(CHARACTERS))
