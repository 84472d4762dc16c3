// The sections below the player. Each is there only if the report has its fields.
"use strict";

const GAP_HEADINGS = ["Worst", "Typical", "RMS"];

/** @type {(gaps: Gaps) => string[]} */
const gapCells = (gaps) => [gaps.worst_mm, gaps.typical_mm, gaps.rms_mm].map(millimetres);

/** @type {(title: string, words: string, ...more: Content[]) => HTMLElement} */
const section = (title, words, ...more) =>
  html("section", {}, html("h2", {}, title), words && html("p", {}, words), ...more);

/** @type {(rows: Content[][]) => HTMLElement} */
const definitions = (rows) =>
  html("dl", {}, ...rows.flatMap(([term, words]) => [html("dt", {}, term), html("dd", {}, words)]));

/** @type {(curve: {measured: boolean}[]) => string} */
const hollowPoints = (curve) =>
  curve.some((point) => !point.measured) ? " Hollow points are estimated on a sample." : "";

/** @param {JobReport} report @param {Player} player */
function showSections(report, player) {
  const makers = [
    garmentSection, bonesSection, costSection, keyCostSection, keyCurveSection, targetsSection, loopSection,
    mixesSection, movedSection, jointsSection, detailsSection,
  ];
  filled(part("sections"), {}, [clipsSection(report, player), ...makers.map((make) => make(report))]);
}

/** @type {(report: JobReport, player: Player) => Content} */
function clipsSection(report, player) {
  if (report.clips.length === 1) return null;
  const rows = report.clips.map((clip, place) => {
    const link = html("button", { class: "link" }, clipName(report, place));
    link.addEventListener("click", () => {
      player.choose(place);
      part("player").scrollIntoView({ block: "nearest" });
    });
    const worst = largest(clip.frame_worst_mm);
    const baseline = clip.baseline ? [millimetres(largest(clip.baseline.frame_worst_mm))] : [];
    return { worst, cells: [link, whole(clip.frames), millimetres(worst), ...baseline] };
  });
  const headings = ["Clip", "Frames", "Worst gap", ...(report.clips[0].baseline ? [baselineName(report)] : [])];
  rows.sort((a, b) => b.worst - a.worst);
  return section("Clips", "", table(headings, rows.map(({ cells }) => cells)));
}

/** @type {(report: JobReport) => Content} */
function garmentSection({ garment }) {
  if (!garment) return null;
  const { expected_rms_mm: expected, simulate_next: next, colliders, springs } = garment;
  /** @type {(share: number) => string} */
  const percent = (share) => `${share.toFixed(2)}%`;
  const capsules = counted(colliders.length, garment.colliders_given ? "given collider" : "fitted collider");
  const words = [
    springs && "The chains are spring bones, and this page's gaps are of the springs' own motion.",
    !springs && expected === null && "To learn what gap to expect in clips that were not simulated, simulate one more.",
    expected !== null && `Expect an RMS gap of about ${millimetres(expected)} in clips that were not simulated.`,
    colliders.length > 0 && `${percent(garment.inside_pct)} of the vertices are inside the body, by ${capsules}.`,
    next.length > 0 && `Simulate these next: ${next.join(", ")}.`,
  ];
  const simulated = garment.simulated.map(({ name, driven_rms_mm, left_out_rms_mm }) => [
    name, millimetres(driven_rms_mm), left_out_rms_mm === null ? "" : millimetres(left_out_rms_mm),
  ]);
  const others = garment.others.map(({ name, novelty, inside_pct, stretch, loops }) => [
    name, novelty.toFixed(2), percent(inside_pct), stretch.toFixed(2), loops ? "Yes" : "No",
  ]);
  const legend =
    "Novelty is 0 for a simulated clip, and above 1 for one far from them all. " +
    "Stretch is an edge's length over its longest in the simulations, at the 99.9th percentile. Above 2 it may look torn.";
  return section(
    "The garment's driver",
    words.filter(Boolean).join(" "),
    !springs && table(["Simulated clip", "RMS gap of the driver", "When fitted without it"], simulated),
    others.length > 0 && html("p", {}, legend),
    others.length > 0 && table(["Other clip", "Novelty", "Inside the body", "Stretch", "Loops"], others),
  );
}

/** @type {(report: JobReport) => Content} */
function bonesSection({ max_gap, bones, worst_mm }) {
  if (!max_gap) return null;
  const { limit_mm, met, curve } = max_gap;
  const counts = [bones, ...curve.map((point) => point.bones)];
  const [first, last] = [Math.min(...counts), Math.max(...counts)];
  const topMm = Math.max(limit_mm, ...curve.map((point) => point.worst_mm));
  const chart = new Chart({ width: 560, height: 190, first, last, topMm, label: "The worst gap against the bones" });
  chart.addLine("typical baseline", [[first, limit_mm], [last, limit_mm]]);
  chart.addLine("worst", curve.map((point) => [point.bones, point.worst_mm]));
  for (const point of curve) {
    const tip = `${counted(point.bones, "bone")}: ${millimetres(point.worst_mm)}`;
    chart.addDot(point.measured ? "worst" : "worst estimated", [point.bones, point.worst_mm], tip);
  }
  const outcome = met
    ? `The limit of ${limit_mm} mm is met with ${counted(bones, "bone")}.`
    : `The limit of ${limit_mm} mm is not met: it is ${millimetres(worst_mm)} with ${counted(bones, "bone")}.`;
  return section("Worst gap against bones", outcome + hollowPoints(curve), chart.node);
}

/** @type {(report: JobReport) => Content} */
function targetsSection({ targets }) {
  if (!targets?.length) return null;
  const rows = targets.map((target) => [
    target.name,
    whole(target.vertices),
    target.bones ? `${whole(target.bones)}, ${target.influences} per vertex` : "",
    ...gapCells(target),
  ]);
  return section("Other meshes on the same bones", "", table(["Mesh", "Vertices", "Bones", ...GAP_HEADINGS], rows));
}

/** @type {(report: JobReport) => Content} */
function loopSection(report) {
  if (!report.loop) return null;
  const rows = [["With the loop", ...gapCells(report)], ["The fit alone", ...gapCells(report.loop.unlooped)]];
  const looped = report.clips.flatMap((clip, place) => {
    const frames = `frames ${frameNumber(clip, 0)} to ${frameNumber(clip, clip.frames - 1)}`;
    return clip.looped ? [report.clips.length > 1 ? `${clipName(report, place)} (${frames})` : frames] : [];
  });
  const cost = `Blending the end into the start adds ${millimetres(report.loop.cost_mm)} to the worst gap.`;
  const words = looped.length > 0 ? `Looped: ${looped.join(", ")}. ${cost}` : cost;
  return section("Loop", words, table(["", ...GAP_HEADINGS], rows));
}

/** @type {(report: JobReport) => Content} */
function costSection({ bytes, bones, detail_keys }) {
  if (!bytes || !("mesh" in bytes)) return null;
  const sizes = [bytes.mesh, bytes.detail_keys, bytes.animation].map(byteSize);
  const row = [whole(bones), whole(detail_keys ?? 0), ...sizes];
  const words = "What the bake adds to a game, as glTF stores it, without UVs and colours.";
  return section("Cost", words, table(["Bones", "Detail keys", "Mesh", "Of that, keys", "Animation"], [row]));
}

/** @type {(report: JobReport) => Content} */
function keyCostSection({ keys, bytes, active_keys: active }) {
  if (!keys || !active || !bytes || !("memory" in bytes)) return null;
  const costs = definitions([
    ["Shape keys", whole(keys)],
    ["In the file", `${byteSize(bytes.file)}, as glTF stores it`],
    ["Of that, shapes", byteSize(bytes.shapes)],
    ["Of that, animation", byteSize(bytes.animation)],
    ["In the engine's memory", byteSize(bytes.memory)],
    ["On at once", `${active.mean.toFixed(1)} on average, and ${whole(active.most)} at most`],
  ]);
  return section("Cost", "What the shape keys add to a game.", costs);
}

/** @type {(report: JobReport) => Content} */
function keyCurveSection({ key_curve: curve, keys, rms_mm }) {
  if (!keys || !curve) return null;
  const lines = [
    { name: "Typical gap", style: "typical", gaps: curve.map((point) => point.typical_mm) },
    { name: "RMS gap", style: "rms", gaps: curve.map((point) => point.rms_mm) },
  ].filter(({ gaps }) => largest(gaps) >= NEGLIGIBLE_MM); // a local change leaves the typical gap at zero
  const [last, topMm] = [curve[curve.length - 1].keys, Math.max(0, ...lines.map(({ gaps }) => largest(gaps)))];
  const label = "The gap against the shape keys";
  const chart = new Chart({ width: 560, height: 190, first: 0, last, topMm, label, logarithmic: true });
  for (const { name, style, gaps } of lines) {
    chart.addLine(style, curve.map((point, i) => [point.keys, gaps[i]]));
    curve.forEach((point, i) => {
      const tip = `${name} with ${counted(point.keys, "key")}: ${millimetres(gaps[i])}`;
      chart.addDot(point.measured ? style : `${style} estimated`, [point.keys, gaps[i]], tip);
    });
  }
  const words = `The result has ${counted(keys, "key")} and an RMS gap of ${millimetres(rms_mm)}.`;
  const legend = html("p", { class: "lines" }, ...lines.map(({ name, style }) => html("span", { class: style }, name)));
  return section("Gap against keys", words + hollowPoints(curve), chart.node, legend);
}

/** @type {(report: JobReport) => Content} */
function mixesSection(report) {
  const mixes = report.mixes;
  if (!mixes) return null;
  const rows = [["Each shape alone", ...gapCells(report)], [counted(mixes.count, "mix", "mixes"), ...gapCells(mixes)]];
  const worst = mixes.worst_mix.map(({ shape, amount }) => `${shape} at ${amount.toFixed(2)}`).join(", ");
  return section("Mixed shapes", `The worst mix is ${worst}.`, table(["", ...GAP_HEADINGS], rows));
}

/** @type {(report: JobReport) => Content} */
function movedSection(report) {
  const moved = report.moved;
  if (!moved || moved.vertices === report.vertices) return null;
  const rows = [["Result", ...gapCells(moved)], [baselineName(report), ...gapCells(moved.baseline)]];
  const words = `The keys move ${whole(moved.vertices)} of the ${whole(report.vertices)} vertices. Over those alone:`;
  return section("Where the keys act", words, table(["", ...GAP_HEADINGS], rows));
}

/** @type {(report: JobReport) => Content} */
function jointsSection({ joints, target }) {
  if (!joints?.length) return null;
  const rows = joints.map(({ name, node, gap_mm, keys }) => [name || `Node ${node}`, millimetres(gap_mm), whole(keys)]);
  const where = target === "clips" || target === "sculpts" ? "where its keys act" : "bent alone";
  return section("Joints", "", table(["Joint", `Gap of plain skinning, ${where}`, "Keys"], rows));
}

/** @type {(report: JobReport) => Content} */
function detailsSection(report) {
  const { key_reduction: reduced, pinned, start } = report;
  /** @type {<T>(value: T | null | undefined, words: (value: T) => string) => string} */
  const given = (value, words) => (value === null || value === undefined ? "" : words(value));
  /** @type {(count: number) => string} */
  const vertices = (count) => counted(count, "vertex", "vertices");
  const machine = report.gpu?.name ?? counted(report.threads ?? 1, "thread");
  const details = [
    ["Measured from", sourceName(report)],
    ["Smoothing", given(report.smoothing, (count) => counted(count, "iteration"))],
    [baselineName(report), BASELINES.get(report.baseline?.method ?? "")?.[1]],
    ["Facet angle", given(report.facet_deg, (mean) => `${figure(mean)}°, the mean between true and played faces`)],
    ["Rest pose", given(report.rest_pose, capitalised)],
    ["Rest stretch", given(report.rest_stretch, (factor) => `${figure(factor)}, where 1 keeps every edge's length`)],
    ["Rig's own bones", report.rig_bones?.join(", ")],
    ["Keys", given(reduced, (r) => `${whole(r.keys)} of ${whole(r.keys_before)} left, within ${r.tolerance_mm} mm`)],
    ["Pinned", given(pinned, (pins) => `${vertices(pins.vertices)}, within ${millimetres(pins.worst_mm)}`)],
    ["Kept as given", given(start?.keep, (kept) => (kept === "bones" || kept === "weights" ? `The ${kept}` : ""))],
    ["Locked bones", start?.locked_bones.join(", ")],
    ["Locked weights", given(start?.locked_vertices || null, vertices)],
    ["Over the limit", given(report.vertices_over_limit, vertices)],
    ["Improved", given(report.vertices_improved, vertices)],
    ["Removed bones", report.removed_bones?.join(", ")],
    ["Helper bones", report.helper_bones?.join(", ")],
    ["With their drivers", given(report.driven, (g) => `${millimetres(g.worst_mm)} at worst, ${millimetres(g.rms_mm)} RMS`)],
    ["Frames made worse", given(report.frames_worse, whole)],
    ["Solved in", given(report.solve_seconds, (seconds) => `${figure(seconds)} s, on ${machine}`)],
  ].filter(([, words]) => words);
  return details.length > 0 && section("Details", "", definitions(details));
}
