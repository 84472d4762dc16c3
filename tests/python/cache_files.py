"""OBJ, PLY, PC2, MDD and Maya caches, written without the product's help."""

import struct

import numpy as np


def obj_text(positions, faces, uvs=None, normals=None, labels=None):
    """`uvs` and `normals` have a row for each corner. `labels` has lines to put before some faces."""
    lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in positions]
    lines += [f"vt {u:.9g} {v:.9g}" for u, v in (() if uvs is None else uvs)]
    lines += [f"vn {x:.4f} {y:.4f} {z:.4f}" for x, y, z in (() if normals is None else normals)]
    form = ("{0}/{1}" if uvs is not None else "{0}/") + ("/{1}" if normals is not None else "")
    corners = iter(range(1, 1 << 30))
    for index, face in enumerate(faces):
        lines += (labels or {}).get(index, [])
        lines.append("f " + " ".join(form.rstrip("/").format(vertex + 1, next(corners)) for vertex in face))
    return "\n".join(lines) + "\n"


def ply_bytes(positions, faces, layout="ascii", kind="float", vertex_uvs=None, corner_uvs=None, colours=False):
    code = {"float": "f", "double": "d"}[kind]
    columns = [(name, kind, code, positions[:, axis]) for axis, name in enumerate("xyz")]
    if colours:
        columns[1:1] = [(name, "uchar", "B", np.arange(len(positions)) % 256) for name in ("red", "green", "blue")]
    if vertex_uvs is not None:
        columns += [(name, "float", "f", vertex_uvs[:, axis]) for axis, name in enumerate("st")]
    header = ["ply", f"format {layout} 1.0", "comment made by a test", f"element vertex {len(positions)}"]
    header += [f"property {column[1]} {column[0]}" for column in columns]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    header += ["property list uchar float texcoord"] * (corner_uvs is not None) + ["end_header", ""]

    codes = "".join(column[2] for column in columns)
    rows = [(codes, [column[3][vertex].item() for column in columns]) for vertex in range(len(positions))]
    uvs = iter([] if corner_uvs is None else corner_uvs.ravel().tolist())
    for face in faces:
        codes, values = f"B{len(face)}i", [len(face), *map(int, face)]
        if corner_uvs is not None:
            codes, values = f"{codes}B{2 * len(face)}f", [*values, 2 * len(face), *(next(uvs) for _ in [*face, *face])]
        rows.append((codes, values))
    if layout == "ascii":
        return "\n".join(header).encode() + "".join(" ".join(map(repr, values)) + "\n" for _, values in rows).encode()
    order = "<" if layout == "binary_little_endian" else ">"
    return "\n".join(header).encode() + b"".join(struct.pack(order + codes, *values) for codes, values in rows)


def pc2_bytes(frames, frames_per_sample=1):
    header = struct.pack("<12siiffi", b"POINTCACHE2", 1, frames.shape[1], 40, frames_per_sample, len(frames))
    return header + frames.astype("<f4").tobytes()


def mdd_bytes(frames, times):
    return struct.pack(">2i", *frames.shape[:2]) + np.asarray(times, ">f4").tobytes() + frames.astype(">f4").tobytes()


def maya_files(channels, step=250, wide=True, doubles=False, per_frame=False, name="cache"):
    """By their names. `channels` has frames by name, and 24 frames a second are 250 ticks apart."""
    word, suffix = (8, "mcx") if wide else (4, "mc")
    times = [250 + step * frame for frame in range(len(next(iter(channels.values()))))]

    def chunk(tag, data):
        size = struct.pack(">4xQ" if wide else ">I", len(data))
        return tag + size + data + (b"" if tag.startswith(b"FOR") else b"\0" * (-len(data) % word))

    def group(kind, *chunks):
        return chunk(b"FOR%d" % word, kind + b"".join(chunks))

    def sample(frame):
        chunks = [] if per_frame else [chunk(b"TIME", struct.pack(">i", times[frame]))]
        for channel, frames in channels.items():
            chunks += [chunk(b"CHNM", channel.encode() + b"\0"), chunk(b"SIZE", struct.pack(">i", len(frames[frame])))]
            chunks.append(
                chunk(b"DVCA" if doubles else b"FVCA", frames[frame].astype(f">f{4 + 4 * doubles}").tobytes())
            )
        return group(b"MYCH", *chunks)

    tags = "".join(
        f'    <channel{index} ChannelName="{channel}" ChannelType="{"Double" if doubles else "Float"}VectorArray" '
        f'ChannelInterpretation="{"normals" if channel.endswith("_normals") else "positions"}" SamplingType="Regular" '
        f'SamplingRate="{step}" StartTime="{times[0]}" EndTime="{times[-1]}"/>\n'
        for index, channel in enumerate(channels)
    )
    xml = (
        '<?xml version="1.0"?>\n<Autodesk_Cache_File>\n'
        f'  <cacheType Type="OneFile{"PerFrame" * per_frame}" Format="{"mcx" if wide else "mcc"}"/>\n'
        '  <cacheTimePerFrame TimePerFrame="250"/>\n  <extra>a > b, "quoted"</extra>\n'
        f"  <Channels>\n{tags}  </Channels>\n</Autodesk_Cache_File>\n"
    )
    header = group(b"CACH", chunk(b"VRSN", b"0.1\0"))
    if not per_frame:
        return {f"{name}.xml": xml.encode(), f"{name}.{suffix}": header + b"".join(map(sample, range(len(times))))}
    stems = [f"{name}Frame{time // 250}" + f"Tick{time % 250}" * (time % 250 > 0) for time in times]
    return {f"{name}.xml": xml.encode()} | {f"{stem}.{suffix}": header + sample(i) for i, stem in enumerate(stems)}


def save_files(folder, files):
    """Returns the first one's path."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files))
