"use strict";

const [SOURCE, RESULT, BASELINE] = [0, 1, 2];

/** The preview that ../preview.cpp packed. A `place` is among the frames that it kept. Lengths are millimetres. */
class Motion {
  /** @param {Preview} preview @param {Clip[]} clips */
  constructor(preview, clips) {
    let tablesRead = 0;
    /** @param {number} rows @param {number} rowLength @param {number} width */
    const nextTable = (rows, rowLength, width) => new Unpacker(preview.packed[tablesRead++]).rows(rows, rowLength, width);
    const count = preview.vertices;
    this.preview = preview;
    this.frames = nextTable(1, preview.origins_um.length, 1);
    this.vertices = nextTable(1, count, 1);
    this.triangles = nextTable(1, 3 * preview.triangles, 3);
    /** Each vertex's worst gap over all frames, for the result and for any baseline. */
    this.worst = Array.from({ length: preview.takes - 1 }, () =>
      Float32Array.from(nextTable(1, count, 1), (steps) => steps * preview.gap_step_mm),
    );
    this.layers = Array.from({ length: preview.takes }, () => nextTable(this.frames.length, 3 * count, 3));
    this.normalGaps = preview.normal_step > 0 ? nextTable(this.frames.length, 3 * count, 3) : null;

    let first = 0;
    let place = 0;
    /** For each clip, the place of its first kept frame, and the indices of those within the clip. */
    this.clips = clips.map((clip) => {
      const kept = { place, indices: /** @type {number[]} */ ([]) };
      for (; this.frames[place] < first + clip.frames; ++place) kept.indices.push(this.frames[place] - first);
      first += clip.frames;
      return kept;
    });
  }

  /**
   * The source's centroid.
   * @param {number} place
   */
  origin(place) {
    return this.preview.origins_um[place].map((micrometres) => micrometres / 1000);
  }

  /** @param {number} layer @param {number} place */
  steps(layer, place) {
    const length = 3 * this.vertices.length;
    return this.layers[layer].subarray(place * length, (place + 1) * length);
  }

  /**
   * The vertices' positions, from the frame's origin.
   * @param {number} layer
   * @param {number} place
   */
  positions(layer, place) {
    const [source, offsets] = [this.steps(SOURCE, place), this.steps(layer, place)];
    const offsetStep = layer === SOURCE ? 0 : this.preview.gap_step_mm;
    const positions = new Float32Array(source.length);
    for (let i = 0; i < source.length; ++i)
      positions[i] = source[i] * this.preview.position_step_mm + offsets[i] * offsetStep;
    return positions;
  }

  /**
   * Each vertex's gap, for the result or the baseline.
   * @param {number} layer
   * @param {number} place
   */
  gaps(layer, place) {
    const offsets = this.steps(layer, place);
    const gaps = new Float32Array(this.vertices.length);
    for (let i = 0; i < gaps.length; ++i) {
      const [x, y, z] = [offsets[3 * i], offsets[3 * i + 1], offsets[3 * i + 2]];
      gaps[i] = Math.sqrt(x * x + y * y + z * z) * this.preview.gap_step_mm;
    }
    return gaps;
  }

  /**
   * For each vertex, the sum of its triangles' normals.
   * @param {Float32Array} p
   */
  normals(p) {
    const normals = new Float32Array(p.length);
    const corners = this.triangles;
    for (let first = 0; first < corners.length; first += 3) {
      const a = 3 * corners[first];
      const b = 3 * corners[first + 1];
      const c = 3 * corners[first + 2];
      for (let axis = 0; axis < 3; ++axis) {
        const u = (axis + 1) % 3;
        const v = (axis + 2) % 3;
        const area = (p[b + u] - p[a + u]) * (p[c + v] - p[a + v]) - (p[b + v] - p[a + v]) * (p[c + u] - p[a + u]);
        normals[a + axis] += area;
        normals[b + axis] += area;
        normals[c + axis] += area;
      }
    }
    return normals;
  }

  /**
   * The normals that an engine lights the result with: morphed and skinned, and not those of its faces. Null if they
   * are not known.
   * @param {number} place
   * @param {Float32Array} sourceNormals
   */
  engineNormals(place, sourceNormals) {
    if (!this.normalGaps) return null;
    const normals = new Float32Array(sourceNormals.length);
    for (let first = 0; first < normals.length; first += 3) {
      const length = Math.hypot(sourceNormals[first], sourceNormals[first + 1], sourceNormals[first + 2]) || 1;
      for (let i = first; i < first + 3; ++i)
        normals[i] = sourceNormals[i] / length + this.normalGaps[place * normals.length + i] * this.preview.normal_step;
    }
    return normals;
  }

  /** The places of the vertices that no triangle has. */
  looseVertices() {
    const used = new Uint8Array(this.vertices.length);
    for (const corner of this.triangles) used[corner] = 1;
    return Int32Array.from(used.keys()).filter((vertex) => !used[vertex]);
  }
}
