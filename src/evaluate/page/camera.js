"use strict";

const RADIANS_PER_PIXEL = 0.01;

/** One orbit for all panes, which the pointer and the keyboard move. Lengths are in radii of the mesh. */
class Camera {
  /** @param {HTMLElement} canvas @param {boolean} zUp @param {() => void} moved */
  constructor(canvas, zUp, moved) {
    this.zUp = zUp;
    this.homePitch = 0.2;
    this.yaw = this.pitch = this.zoom = 0;
    this.pan = [0, 0];

    /**
     * @template {keyof HTMLElementEventMap} Kind
     * @param {Kind} kind
     * @param {(event: HTMLElementEventMap[Kind]) => boolean} act Returns whether it moved the camera.
     */
    const listen = (kind, act) =>
      canvas.addEventListener(kind, (event) => {
        if (!act(event)) return;
        event.preventDefault();
        moved();
      });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    listen("pointermove", (event) => canvas.hasPointerCapture(event.pointerId) && this.drag(event, canvas));
    listen("wheel", (event) => (event.ctrlKey || event.metaKey) && this.magnify(event.deltaY < 0 ? 1.15 : 1 / 1.15));
    listen("keydown", (event) => this.press(event.key));
    listen("dblclick", () => this.reset());
  }

  reset() {
    [this.yaw, this.pitch, this.zoom, this.pan] = [0.5, this.homePitch, 1, [0, 0]];
    return true;
  }

  /** @param {number} right @param {number} down */
  orbit(right, down) {
    this.yaw -= right * RADIANS_PER_PIXEL;
    this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch + down * RADIANS_PER_PIXEL));
    return true;
  }

  /** @param {number} factor */
  magnify(factor) {
    this.zoom = Math.max(0.3, Math.min(40, this.zoom * factor));
    return true;
  }

  /** @param {PointerEvent} event @param {HTMLElement} canvas */
  drag(event, canvas) {
    if (!event.shiftKey && event.buttons === 1) return this.orbit(event.movementX, event.movementY);
    const radiiPerPixel = 2 / canvas.clientHeight / this.zoom;
    this.pan = [this.pan[0] + event.movementX * radiiPerPixel, this.pan[1] - event.movementY * radiiPerPixel];
    return true;
  }

  /** @param {string} key */
  press(key) {
    const pixels = 15;
    if (key === "ArrowLeft" || key === "ArrowRight") return this.orbit(key === "ArrowLeft" ? -pixels : pixels, 0);
    if (key === "ArrowUp" || key === "ArrowDown") return this.orbit(0, key === "ArrowUp" ? -pixels : pixels);
    return (key === "+" || key === "=" || key === "-") && this.magnify(key === "-" ? 0.8 : 1.25);
  }

  /**
   * Yaws and pitches all round, first those that look most squarely at either side of a surface.
   * @param {Triple} normal
   */
  viewsOnto(normal) {
    const views = [0.2, 0.9, -0.6].flatMap((pitch) => [...Array(12).keys()].map((i) => [(i * Math.PI) / 6, pitch]));
    /** @param {number[]} angles */
    const squareness = ([yaw, pitch]) => Math.abs(seenFrom(this.rotation(yaw, pitch), normal)[2]) * Math.cos(pitch);
    return views.sort((a, b) => squareness(b) - squareness(a));
  }

  /** @param {number[]} angles @param {Triple} point */
  closeIn([yaw, pitch], point) {
    const [right, up] = seenFrom(this.rotation(yaw, pitch), point);
    [this.yaw, this.pitch, this.zoom, this.pan] = [yaw, pitch, 2, [-right, -up]];
  }

  /** From the mesh's axes to the eye's: a 3 x 3 matrix, column by column. */
  rotation(yaw = this.yaw, pitch = this.pitch) {
    const [cy, sy, cp, sp] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
    const [right, up, front] = [[cy, -sp * sy, cp * sy], [0, cp, sp], [-sy, -sp * cy, cp * cy]];
    return this.zUp ? [...right, ...front.map((number) => -number), ...up] : [...right, ...up, ...front];
  }
}

/**
 * Positions in the eye's axes, measured from `origin`.
 * @type {(rotation: number[], positions: ArrayLike<number>, origin?: Triple) => Float64Array}
 */
function seenFrom(rotation, positions, origin = [0, 0, 0]) {
  const seen = new Float64Array(positions.length);
  for (let first = 0; first < seen.length; first += 3)
    for (let row = 0; row < 3; ++row)
      for (let axis = 0; axis < 3; ++axis)
        seen[first + row] += rotation[3 * axis + row] * (positions[first + axis] - origin[axis]);
  return seen;
}

/**
 * Whether a triangle lies between the eye and the origin, further than `margin` from that.
 * @type {(triangles: Int32Array, seen: Float64Array, margin: number) => boolean}
 */
function hides(triangles, seen, margin) {
  /** @type {(from: number, to: number) => number} */
  const area = (from, to) => seen[from] * seen[to + 1] - seen[from + 1] * seen[to];
  for (let first = 0; first < triangles.length; first += 3) {
    const [a, b, c] = [3 * triangles[first], 3 * triangles[first + 1], 3 * triangles[first + 2]];
    const [u, v, w] = [area(b, c), area(c, a), area(a, b)];
    if (u * v > 0 && v * w > 0 && (u * seen[a + 2] + v * seen[b + 2] + w * seen[c + 2]) / (u + v + w) > margin)
      return true;
  }
  return false;
}
