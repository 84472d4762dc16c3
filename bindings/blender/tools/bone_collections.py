# SPDX-License-Identifier: GPL-3.0-or-later
"""The bone collections of a bake: one for its chains, and one for its other bones."""

from ..scene import records


def add_collections(made: records.Bake, name: str) -> None:
    armature, active = made.rig.data, made.rig.data.collections.active
    bones = [armature.bones[name] for name in made.bones]
    for kind, in_chain in (("Bones", False), ("Chains", True)):
        if members := [bone for bone in bones if records.is_in_chain(bone) == in_chain]:
            collection = armature.collections.new(f"{name} {kind}")
            made.claim_collection(collection)
            for bone in members:
                collection.assign(bone)
    armature.collections.active = active


def remove_collections(made: records.Bake) -> None:
    """Call it after the bake's bones are removed. A collection into which the user has put something stays."""
    for collection in made.collections:
        if not (collection.bones or collection.children):
            made.rig.data.collections.remove(collection)
