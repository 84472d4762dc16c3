// What the page calls the things in a report.
"use strict";

/** Gaps below this differ only by rounding. */
const NEGLIGIBLE_MM = 0.005;

const TOOL_NAMES = new Map([
  ["bake", "Motion to Bones"],
  ["budget", "Engine Budget"],
  ["correct", "Correctives"],
  ["joints", "Joints"],
]);

const BASELINES = new Map([
  ["quick", ["Quick method", "As many bones, glued to far-apart vertices and weighted by distance. They never rotate."]],
  ["limit total", ["Limit Total", "Each vertex's smallest weights cut off, and the rest normalised."]],
  ["plain skinning", ["Plain skinning", "The character as it was, with no corrective keys."]],
]);

const TARGET_NAMES = new Map([
  ["skin", "The original skin"],
  ["delta mush", "Delta Mush"],
  ["dual quaternion", "Preserve Volume"],
  ["given", "The given target"],
  ["clips", "The target's clips"],
  ["sculpts", "The sculpted poses"],
]);

/** @type {(report: JobReport) => string} */
const toolName = (report) => TOOL_NAMES.get(report.tool) ?? capitalised(report.tool);

/** @type {(report: JobReport) => string} */
function baselineName(report) {
  const method = report.baseline?.method ?? "";
  return BASELINES.get(method)?.[0] ?? method;
}

/**
 * What the gaps are measured from.
 * @type {(report: JobReport) => string}
 */
const sourceName = (report) => TARGET_NAMES.get(report.target ?? "") ?? "";

/** @type {(report: JobReport, place: number) => string} */
const clipName = (report, place) => report.clips[place].name || `Clip ${place + 1}`;

/**
 * A frame's number, as the user's own tools count it.
 * @type {(clip: Clip, index: number) => number}
 */
const frameNumber = (clip, index) => clip.first_frame + index * (clip.frame_step ?? 1);

/**
 * A face's frames are its shapes.
 * @type {(report: JobReport, number: number) => string}
 */
const frameName = (report, number) =>
  report.shapes ? (number === 0 ? "the neutral" : `shape ${report.shapes[number - 1]}`) : `frame ${number}`;

/**
 * Where the worst gap is: a place among the clips, and one among its frames.
 * @param {JobReport} report
 */
function worstMoment(report) {
  const clip = placeOfLargest(
    report.clips.map((one) => (one.name === report.worst_clip ? largest(one.frame_worst_mm) : -1)),
  );
  const { first_frame, frame_step } = report.clips[clip];
  return { clip, index: (report.worst_frame - first_frame) / (frame_step ?? 1) };
}
