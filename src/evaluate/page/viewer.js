"use strict";

const SOURCE_CLAY = [0.84, 0.82, 0.78];
const RESULT_CLAY = [0.68, 0.78, 0.92];

/** The source, the result and the heat maps on one frame, with their captions and their scale. */
class Viewer {
  /** @param {PageData} data @param {Motion} motion @param {WebGL2RenderingContext} gl */
  constructor({ report, z_up }, motion, gl) {
    this.motion = motion;
    this.stage = new Stage(gl, motion);
    this.camera = new Camera(part("canvas"), z_up, () => this.drawSoon());
    this.subject = { centre: [0, 0, 0], reach: [1, 1, 1], radius: 1, travels: false };
    this.place = -1;
    this.waiting = false;
    /** @type {Pane[]} */
    this.panes = [];

    const titles = [sourceName(report) || "Source", "Result", "Gap"];
    if (motion.layers.length > BASELINE) titles.push(`Gap: ${baselineName(report)}`);
    this.subtitles = titles.map(() => html("small"));
    part("captions").append(...titles.map((title, i) => html("div", {}, html("strong", {}, title), this.subtitles[i])));
    this.offerScales(report);

    for (const id of ["heat-mode", "heat-top"]) part(id).addEventListener("change", () => this.show(this.place));
    new ResizeObserver(() => this.drawSoon()).observe(part("stage"));
    part("canvas").addEventListener("webglcontextlost", (/** @type {Event} */ event) => event.preventDefault());
    part("canvas").addEventListener("webglcontextrestored", () => {
      this.stage = new Stage(gl, motion);
      this.drawSoon();
    });
  }

  /**
   * At first the scale ends at the worst gap, unless that would leave nearly all the mesh blue.
   * @param {JobReport} report
   */
  offerScales({ worst_mm, clips }) {
    const typical = largest(clips.map((clip) => largest(clip.frame_typical_mm)));
    const chosen = roundNumber(Math.max(NEGLIGIBLE_MM, Math.min(0.7 * worst_mm, Math.max(3 * typical, worst_mm / 10))));
    const most = 5 * Math.max(chosen, worst_mm);
    for (let top = roundNumber(chosen / 20); top <= most; top = roundNumber(1.5 * top))
      part("heat-top").add(new Option(`${top} mm or more`, String(top), false, top === chosen));
    part("ramp").style.background = `linear-gradient(90deg, ${HEAT_COLOURS.map((rgb) => `rgb(${rgb})`)})`;
  }

  /**
   * Fits a clip in the panes. The view goes along with a mesh that would otherwise look much smaller.
   * @param {number} clip
   */
  frameClip(clip) {
    const { place, indices } = this.motion.clips[clip];
    const places = indices.map((_, i) => place + i);
    if (places.length === 0) return;
    if (this.place < 0) {
      const { reach } = this.boxRound(places.slice(0, 1), true, this.camera.rotation(0, 0));
      this.camera.homePitch = reach[1] < 0.4 * Math.min(reach[0], reach[2]) ? 0.7 : 0.2; // a sheet is seen from above
    }
    this.camera.reset();
    const [still, following] = [false, true].map((travels) => this.boxRound(places, travels, this.camera.rotation()));
    this.subject = still.radius > 1.15 * following.radius ? following : still;
  }

  /**
   * The box round the source on these frames, as the eye has it; its centre is in the mesh's axes.
   * @param {number[]} places
   * @param {boolean} travels
   * @param {number[]} rotation
   */
  boxRound(places, travels, rotation) {
    const [low, high] = [Infinity, -Infinity].map((bound) => [bound, bound, bound]);
    for (const place of places) {
      const worldOrigin = this.motion.origin(place).map((mm) => (travels ? 0 : -mm));
      seenFrom(rotation, this.motion.positions(SOURCE, place), worldOrigin).forEach((along, i) => {
        low[i % 3] = Math.min(low[i % 3], along);
        high[i % 3] = Math.max(high[i % 3], along);
      });
    }
    const reach = low.map((least, axis) => (high[axis] - least) / 2);
    const middle = low.map((least, axis) => least + reach[axis]);
    const centre = [0, 3, 6].map((column) => middle.reduce((sum, mm, row) => sum + rotation[column + row] * mm, 0));
    return { centre, reach, radius: Math.hypot(...reach) || 1, travels };
  }

  /** The subject's centre, from the frame's origin. */
  centre() {
    const origin = this.motion.origin(this.place);
    return this.subject.centre.map((number, axis) => number - (this.subject.travels ? 0 : origin[axis]));
  }

  /** @param {number} place Among the motion's frames; -1 for none. */
  show(place) {
    this.place = place;
    part("canvas").hidden = part("captions").hidden = place < 0;
    if (place < 0) return;
    const motion = this.motion;
    const [source, ...played] = motion.layers.map((_, layer) => {
      const positions = motion.positions(layer, place);
      return { positions, normals: motion.normals(positions) };
    });
    const heated = played.map((mesh, i) => ({
      ...mesh,
      gaps: part("heat-mode").value === "all" ? motion.worst[i] : motion.gaps(RESULT + i, place),
    }));
    heated.forEach(({ gaps }, i) => {
      const ringed = motion.vertices[placeOfLargest(gaps)];
      this.subtitles[2 + i].textContent = largest(gaps) > 0 ? `Largest at vertex ${ringed}` : "None";
    });
    const litBy = motion.engineNormals(place, source.normals);
    this.subtitles[RESULT].textContent = litBy ? "Lit as in an engine" : "";
    this.panes = [{ ...source, clay: SOURCE_CLAY }, { ...played[0], litBy, clay: RESULT_CLAY }, ...heated];
    this.draw();
  }

  faceLargestGap() {
    if (this.place < 0) return;
    const vertex = placeOfLargest(this.motion.gaps(RESULT, this.place));
    const { positions, normals } = this.panes[RESULT];
    const [point, normal] = [positions, normals].map((numbers) => [...numbers.subarray(3 * vertex, 3 * vertex + 3)]);
    const { radius } = this.subject;
    /** @param {number[]} angles */
    const inSight = ([yaw, pitch]) =>
      !hides(this.motion.triangles, seenFrom(this.camera.rotation(yaw, pitch), positions, point), radius / 100);
    const views = this.camera.viewsOnto(normal);
    const centre = this.centre();
    this.camera.closeIn(views.find(inSight) ?? views[0], point.map((mm, axis) => (mm - centre[axis]) / radius));
    this.draw();
  }

  draw() {
    if (this.place < 0) return;
    const heatTop = Number(part("heat-top").value);
    this.stage.draw(this.panes, this.camera, { ...this.subject, centre: this.centre() }, heatTop);
  }

  drawSoon() {
    if (this.waiting) return;
    this.waiting = true;
    requestAnimationFrame(() => {
      this.waiting = false;
      this.draw();
    });
  }
}
