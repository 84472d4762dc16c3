"use strict";

/** A baseline this many times worse would flatten the result's curves, so it is at first left out of the chart. */
const DWARFING_BASELINE = 5;

/** Faces are stepped through at this many shapes a second. */
const SHAPES_PER_SECOND = 2;

/** The current clip and frame, the chart of their gaps, and the controls. The viewer follows, if there is one. */
class Player {
  /** @param {PageData} data */
  constructor(data) {
    const report = data.report;
    this.data = data;
    this.motion = data.preview && new Motion(data.preview, report.clips);
    this.viewer = this.openViewer();
    this.clip = this.index = 0;
    this.animation = 0;
    /** @type {Chart | null} */
    this.chart = null;
    /** @type {(number: number) => void} */
    this.movePlayhead = () => {};

    part("player").hidden = false;
    report.clips.forEach((_, clip) => part("clip").add(new Option(clipName(report, clip))));
    part("clip").hidden = report.clips.length === 1;
    part("baseline-choice").hidden = !report.clips[0].baseline;
    part("baseline-name").textContent = baselineName(report);
    part("with-baseline").checked = (report.baseline?.worst_mm ?? 0) < DWARFING_BASELINE * report.worst_mm;
    part("thinned").textContent = thinningNote(data, this.motion);
    this.listen();
    const { clip, index } = worstMoment(report);
    this.choose(clip, index);
  }

  openViewer() {
    const gl = this.motion && part("canvas").getContext("webgl2", { preserveDrawingBuffer: true });
    if (this.motion && gl) return new Viewer(this.data, this.motion, gl);
    part("stage").classList.add("empty");
    part("stage-message").hidden = false;
    part("stage-message").textContent = this.motion
      ? "This browser has no WebGL 2, so the meshes cannot be shown. The figures do not need it."
      : "This report was made without a preview of the meshes.";
    part("canvas").hidden = part("heat").hidden = part("play").hidden = true;
    return null;
  }

  listen() {
    part("play").addEventListener("click", () => (this.animation ? this.pause() : this.play()));
    part("clip").addEventListener("change", () => this.choose(part("clip").selectedIndex));
    part("scrub").addEventListener("input", () => this.stopAt(this.stops()[part("scrub").valueAsNumber]));
    part("with-baseline").addEventListener("change", () => this.drawChart());
    part("worst").addEventListener("click", () => {
      const { clip, index } = worstMoment(this.data.report);
      this.choose(clip, index);
      this.viewer?.faceLargestGap();
    });

    /** @param {PointerEvent} event */
    const point = (event) => {
      const index = Math.round((this.chart?.fractionAt(event) ?? 0) * (this.current().frames - 1));
      if (event.buttons === 1) this.stopAt(index);
      else this.read(index);
    };
    for (const kind of ["pointerdown", "pointermove"]) part("chart").addEventListener(kind, point);
    part("chart").addEventListener("pointerleave", () => this.read(this.index));
    addEventListener("resize", () => this.drawChart());
  }

  current() {
    return this.data.report.clips[this.clip];
  }

  /** The current clip's frames that the viewer can show. */
  kept() {
    return this.viewer?.motion.clips[this.clip].indices ?? [];
  }

  /** Where the playhead can stand. */
  stops() {
    return this.kept().length > 0 ? this.kept() : [...Array(this.current().frames).keys()];
  }

  /** @param {number} clip @param {number} [index] By default, the clip's worst frame. */
  choose(clip, index) {
    this.pause();
    this.clip = part("clip").selectedIndex = clip;
    part("scrub").max = this.stops().length - 1;
    part("scrub").disabled = this.stops().length < 2;
    part("play").disabled = this.kept().length < 2;
    if (this.viewer) {
      this.viewer.frameClip(clip);
      const count = this.kept().length;
      part("stage-message").hidden = count > 1 || count === this.current().frames;
      part("stage-message").textContent = `The page holds ${count ? "only the worst frame" : "no frame"} of this clip.`;
    }
    this.drawChart();
    this.seek(index ?? placeOfLargest(this.current().frame_worst_mm) * this.data.frames_per_point);
  }

  /**
   * Goes to the nearest stop.
   * @param {number} index
   */
  seek(index) {
    const stops = this.stops();
    const stop = placeOfLargest(stops.map((other) => -Math.abs(other - index)));
    const place = this.viewer && this.kept().length > 0 ? this.viewer.motion.clips[this.clip].place + stop : -1;
    this.index = stops[stop];
    part("scrub").value = stop;
    this.read(this.index);
    if (place < 0 || place !== this.viewer?.place) this.viewer?.show(place);
  }

  /** @param {number} index */
  stopAt(index) {
    this.pause();
    this.seek(index);
  }

  play() {
    const { frames, fps } = this.current();
    const [began, first] = [performance.now(), this.index];
    const rate = this.data.report.shapes ? SHAPES_PER_SECOND : fps;
    const advance = () => {
      this.seek((first + ((performance.now() - began) / 1000) * rate) % frames);
      this.animation = requestAnimationFrame(advance);
    };
    part("play").textContent = "Pause";
    advance();
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = 0;
    part("play").textContent = "Play";
  }

  /**
   * The chart's curves, each with its style, its name and its points.
   * @returns {[string, string, number[]][]}
   */
  curves() {
    const { frame_worst_mm, frame_typical_mm, baseline } = this.current();
    /** @type {[string, string, number[]][]} */
    const curves = [["worst", "Worst", frame_worst_mm], ["typical", "Typical", frame_typical_mm]];
    if (baseline && part("with-baseline").checked)
      curves.push(
        ["worst baseline", `${baselineName(this.data.report)}: worst`, baseline.frame_worst_mm],
        ["typical baseline", "typical", baseline.frame_typical_mm],
      );
    return curves;
  }

  drawChart() {
    const clip = this.current();
    const chart = new Chart({
      width: part("chart").clientWidth,
      height: 170,
      first: frameNumber(clip, 0),
      last: frameNumber(clip, clip.frames - 1),
      topMm: largest(this.curves().map(([, , gaps]) => largest(gaps))),
      label: "The gap on each frame",
    });
    for (const [style, , gaps] of this.curves().reverse())
      chart.addLine(style, gaps.map((mm, point) => [frameNumber(clip, point * this.data.frames_per_point), mm]));
    this.chart = chart;
    this.movePlayhead = chart.addPlayhead();
    part("chart").replaceChildren(chart.node);
    this.read(this.index);
  }

  /**
   * Shows a frame's figures.
   * @param {number} index
   */
  read(index) {
    const within = Math.min(index, this.current().frames - 1);
    const number = frameNumber(this.current(), within);
    const point = Math.floor(within / this.data.frames_per_point);
    this.movePlayhead(number);
    part("frame").textContent = capitalised(frameName(this.data.report, number));
    part("readout").replaceChildren();
    for (const [style, name, gaps] of this.curves())
      part("readout").append(html("span", { class: style }, `${name} ${millimetres(gaps[point])}`));
  }
}

/**
 * What the page left out to stay small; empty if nothing.
 * @type {(data: PageData, motion: Motion | null) => string}
 */
function thinningNote({ report, frames_per_point }, motion) {
  const shown = [];
  if (motion && !motion.preview.whole_mesh)
    shown.push(`${whole(motion.vertices.length)} of the ${whole(report.vertices)} vertices`);
  if (motion && motion.frames.length < report.frames)
    shown.push(`${whole(motion.frames.length)} of the ${whole(report.frames)} frames`);
  const frozen = motion?.clips.filter(({ indices }, clip) => indices.length < Math.min(2, report.clips[clip].frames));

  const sentences = [];
  if (shown.length > 0)
    sentences.push(`To keep this page small, it plays ${shown.join(" on ")}, with the worst gap among them.`);
  if (frozen?.length) sentences.push(`${counted(frozen.length, "clip has", "clips have")} at most one frame here.`);
  if (frames_per_point > 1) sentences.push(`Each point of the chart is the largest of ${frames_per_point} frames.`);
  if (sentences.length > 0) sentences.push("The figures are of every vertex on every frame.");
  return sentences.join(" ");
}
