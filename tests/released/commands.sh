#!/usr/bin/env bash
# Command lines as they were written for release 0.1.0. Run it in a copy of inputs/, with `bonewright` on the PATH.
set -euo pipefail

bonewright --version
bonewright devices

# Motion to Bones
bonewright bake flag.npz -o flag.glb --bones 6 --engine unity --report flag.json --report flag.html --preview-size 1M
bonewright bake flag.npz --output tuned.glb --bones 5 --influences 3 --quality best --iterations 20 --smoothness 2 \
    --rest keep --every 2 --out-fps 30 --prefix Flag --clips Wind --frames 2:10 --units m --up y --fps 24 \
    --device cpu --threads 1 --max-memory 1G --force --report tuned.json
bonewright bake flag.npz -o asset.glb --max-gap 15 --loop --loop-blend 0.2 --key-tolerance 1 --target lining.obj \
    --pin pole.txt --importance importance.txt --report asset.json
bonewright bake flag.npz -o late.glb --bones 6 --clip-start 3 --mesh lining.obj --outside-files --report late.json
bonewright bake face.npz --shapes --bones 6 -o face.glb --report face.json
bonewright bake body.glb --object Body --clips Sway --bones 5 -o body_baked.glb --report body_baked.json

# From an earlier result, and on a character
bonewright bake flag.npz --onto flag.glb --target lining.obj -o lined.glb --report lined.json
bonewright bake flag.npz --start flag.glb --keep bones -o reweighted.glb --report reweighted.json
bonewright bake flag.npz --start flag.glb --lock-bones Bone_001 --lock-vertices pole.txt -o refined.glb \
    --report refined.json
bonewright bake skirt.npz --rig body.glb --clips Sway --rig-bones Hips,Spine --bones 8 -o dressed.glb \
    --report dressed.json

# Engine Budget
bonewright budget body.glb --influences 2 --clips Sway -o lighter.glb --report lighter.json
bonewright budget body.glb --engine godot --remove-bones twist --helper-bones 2 --deformer delta-mush --smoothing 10 \
    --smoothing-type length-weight --fps 12 -o helped.glb --report helped.json

# Correctives
bonewright correct body.glb --list-joints --report joints.json
bonewright correct body.glb -o corrected.glb --clips Sway --skip-joints Head --max-keys 12 --report corrected.json
bonewright correct body.glb -o driven.glb --amounts driven --deformer dual-quaternion --no-twist --sample-every 20 \
    --skip-below 0.05 --every 2 --mixed-poses 50 --report driven.json
bonewright drive corrected.glb body.glb --drivers corrected.drivers.json --clips Other -o redriven.glb

# Measuring
bonewright measure flag.npz flag.glb --report measured.json
