// Draws meshes side by side with WebGL.
"use strict";

/** From no gap to the top of the scale. */
const HEAT_COLOURS = [[64, 104, 176], [62, 178, 178], [236, 226, 92], [246, 142, 48], [222, 36, 58]];

const VERTEX_SHADER = `#version 300 es
  layout(location = 0) in vec3 position;
  layout(location = 1) in vec3 normal;
  layout(location = 2) in float gap;
  layout(location = 3) in vec3 litBy;
  uniform mat3 rotation;
  uniform vec3 centre;
  uniform vec2 pan, lens;
  uniform float radius, heatTop, pointSize, lift;
  out vec3 eyePosition, eyeNormal, eyeLitBy;
  out float heat;

  void main() {
    const float eye = 6.0; // its distance, in radii
    eyePosition = rotation * (position - centre) / radius + vec3(pan, 0);
    eyeNormal = rotation * normal / max(length(normal), 1e-30);
    eyeLitBy = rotation * litBy / max(length(litBy), 1e-30);
    heat = gap / heatTop;
    float depth = 1.0 - eyePosition.z / eye;
    gl_Position = vec4(eyePosition.xy * lens, -(eyePosition.z + lift) / 3.0, depth);
    gl_PointSize = pointSize;
  }`;

const FRAGMENT_SHADER = `#version 300 es
  precision highp float;
  in vec3 eyePosition, eyeNormal, eyeLitBy;
  in float heat;
  uniform vec3 ramp[5], clay;
  uniform bool heated, lit;
  uniform float ring; // its opacity; zero for a mesh
  out vec4 colour;

  float light() {
    vec3 facet = normalize(cross(dFdx(eyePosition), dFdy(eyePosition)));
    float agreement = dot(eyeNormal, facet);
    float smoothness = smoothstep(0.55, 0.75, abs(agreement)); // so that a crease stays sharp
    vec3 n = normalize(mix(facet, eyeLitBy * sign(agreement), smoothness));
    float key = max(dot(n, vec3(-0.45, 0.6, 0.66)), 0.0), fill = max(dot(n, vec3(0.5, -0.1, 0.86)), 0.0);
    return 0.22 + 0.6 * key + 0.32 * fill;
  }

  void main() {
    float along = clamp(heat, 0.0, 1.0) * 4.0, shade = lit ? light() : 1.0;
    int below = min(int(along), 3);
    vec3 heatColour = mix(ramp[below], ramp[below + 1], along - float(below));
    colour = vec4(heated ? heatColour * (0.4 + 0.62 * shade) : clay * shade, 1);
    if (ring > 0.0) {
      float edge = abs(length(gl_PointCoord - 0.5) - 0.36);
      colour = vec4(vec3(smoothstep(0.08, 0.04, edge)), 1) * smoothstep(0.13, 0.09, edge) * ring;
    }
  }`;

/**
 * @typedef {object} Pane
 * @property {Float32Array} positions
 * @property {Float32Array} normals Of its faces.
 * @property {Float32Array | null} [litBy] Other normals to light it with.
 * @property {Triple} [clay] Its colour, if it is not a heat map.
 * @property {Float32Array} [gaps] Of a heat map. The largest gets a ring.
 */

class Stage {
  /** @param {WebGL2RenderingContext} gl @param {Motion} motion */
  constructor(gl, motion) {
    this.gl = gl;
    this.program = /** @type {WebGLProgram} */ (gl.createProgram());
    this.compile(gl.VERTEX_SHADER, VERTEX_SHADER);
    this.compile(gl.FRAGMENT_SHADER, FRAGMENT_SHADER);
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.uniform3fv(this.uniform("ramp"), HEAT_COLOURS.flat().map((level) => level / 255));
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);

    const loose = motion.looseVertices();
    const indices = new Uint32Array(motion.triangles.length + loose.length);
    indices.set(motion.triangles);
    indices.set(loose, motion.triangles.length);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    this.corners = motion.triangles.length;
    this.loose = loose.length;
    this.buffers = Array.from({ length: 4 }, () => gl.createBuffer());
  }

  /** @param {number} kind @param {string} source */
  compile(kind, source) {
    const shader = /** @type {WebGLShader} */ (this.gl.createShader(kind));
    this.gl.shaderSource(shader, source);
    this.gl.compileShader(shader);
    this.gl.attachShader(this.program, shader);
  }

  /** @param {string} name */
  uniform(name) {
    return this.gl.getUniformLocation(this.program, name);
  }

  /** @param {Record<string, number>} values */
  set(values) {
    for (const [name, value] of Object.entries(values)) this.gl.uniform1f(this.uniform(name), value);
  }

  /**
   * @param {Pane[]} panes
   * @param {Camera} camera
   * @param {{centre: Triple, reach: Triple, radius: number}} subject
   * @param {number} heatTop
   */
  draw(panes, camera, subject, heatTop) {
    const gl = this.gl;
    const canvas = /** @type {HTMLCanvasElement} */ (gl.canvas);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((css) => Math.round(css * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const paneWidth = width / panes.length;
    const [wide, tall] = subject.reach.map((reach) => Math.max(0.1, reach / subject.radius));
    const pixels = camera.zoom * Math.min((0.92 * paneWidth) / wide, (0.84 * height) / tall);

    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(this.uniform("rotation"), false, camera.rotation());
    gl.uniform3fv(this.uniform("centre"), subject.centre);
    gl.uniform2fv(this.uniform("pan"), camera.pan);
    gl.uniform2f(this.uniform("lens"), pixels / paneWidth, pixels / height);
    this.set({ radius: subject.radius, heatTop });
    panes.forEach((pane, place) => {
      gl.viewport(Math.round(place * paneWidth), 0, Math.round(paneWidth), height);
      this.drawMesh(pane);
      if (pane.gaps && largest(pane.gaps) > 0) this.drawRing(placeOfLargest(pane.gaps));
    });
  }

  /** @param {Pane} pane */
  drawMesh({ positions, normals, litBy, clay, gaps }) {
    const gl = this.gl;
    [positions, normals, gaps, litBy ?? normals].forEach((numbers, slot) => {
      if (!numbers) return gl.disableVertexAttribArray(slot);
      gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[slot]);
      gl.bufferData(gl.ARRAY_BUFFER, numbers, gl.STREAM_DRAW);
      gl.vertexAttribPointer(slot, numbers === gaps ? 1 : 3, gl.FLOAT, false, 0, 0);
      return gl.enableVertexAttribArray(slot);
    });
    gl.uniform3fv(this.uniform("clay"), clay ?? [0, 0, 0]);
    this.set({ heated: gaps ? 1 : 0, lit: 1, ring: 0, lift: 0, pointSize: 2.5 * devicePixelRatio });
    gl.drawElements(gl.TRIANGLES, this.corners, gl.UNSIGNED_INT, 0);
    this.set({ lit: 0 });
    gl.drawElements(gl.POINTS, this.loose, gl.UNSIGNED_INT, this.corners * Uint32Array.BYTES_PER_ELEMENT);
  }

  /**
   * Faint where the mesh hides it.
   * @param {number} vertex
   */
  drawRing(vertex) {
    const gl = this.gl;
    gl.depthMask(false);
    for (const [test, ring] of [[gl.GEQUAL, 0.3], [gl.LESS, 1]]) {
      gl.depthFunc(test);
      this.set({ ring, lift: 0.08, pointSize: 22 * devicePixelRatio });
      gl.drawArrays(gl.POINTS, vertex, 1);
    }
    gl.depthMask(true);
  }
}
