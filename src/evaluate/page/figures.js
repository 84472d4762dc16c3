// The top of the page: what was done, and how close it came.
"use strict";

/** @param {PageData} data */
function showHeading({ title, report }) {
  document.title = `${title || toolName(report)} · Bonewright`;
  part("tool").textContent = title ? `Bonewright · ${toolName(report)}` : "Bonewright";
  part("title").textContent = title || toolName(report);
  const facts = [
    counted(report.vertices, "vertex", "vertices"),
    report.shapes ? counted(report.shapes.length, "shape") : counted(report.frames, "frame"),
    report.clips.length > 1 && counted(report.clips.length, "clip"),
    report.bones && counted(report.bones, report.rig_bones?.length ? "new bone" : "bone"),
    report.influences && `${report.influences} per vertex`,
    report.keys && counted(report.keys, "corrective key"),
    report.detail_keys && counted(report.detail_keys, "detail key"),
    report.engine && report.engine !== "custom" && `for ${capitalised(report.engine)}`,
  ];
  part("facts").textContent = facts.filter(Boolean).join(" · ");
}

/** @param {JobReport} report */
function showFigures(report) {
  const clip = report.clips.length > 1 ? ` of ${clipName(report, worstMoment(report).clip)}` : "";
  const where = `On ${frameName(report, report.worst_frame)}${clip}, at vertex ${report.worst_vertex}`;
  part("figures").append(
    figureCard(report, "worst_mm", "Worst gap", where),
    figureCard(report, "typical_mm", "Typical gap", "95% of the vertices are within this, on a median frame"),
    figureCard(report, "rms_mm", "RMS gap", "Over every vertex and frame"),
  );
  if (report.shading_deg !== null) part("figures").append(shadingCard(report.shading_deg, report));
  part("notes").append(...report.notes.map((note) => html("p", { class: "note" }, note)));
}

/** @type {(report: JobReport, key: keyof Gaps, name: string, explanation: string) => HTMLElement} */
function figureCard(report, key, name, explanation) {
  const [ours, theirs] = [report[key], report.baseline?.[key]];
  const compared = theirs !== undefined && report.tool !== "joints";
  /** @type {(label: string, mm: number, style: string) => HTMLElement[]} */
  const bar = (label, mm, style) => {
    const width = `width: ${(100 * mm) / Math.max(ours, theirs ?? 0, NEGLIGIBLE_MM)}%`;
    return [label, html("span", { class: style, style: width }), millimetres(mm)].map((cell) => html("span", {}, cell));
  };
  const bars = compared && [...bar("Result", ours, "bar"), ...bar(baselineName(report), theirs, "bar baseline")];
  return html(
    "section",
    { id: key },
    html("h2", {}, name),
    html("p", { class: "headline" }, html("strong", {}, millimetres(ours)), compared && verdict(ours, theirs)),
    bars && html("div", { class: "bars" }, ...bars),
    html("p", { class: "quiet" }, explanation),
  );
}

/** @type {(degrees: number, report: JobReport) => HTMLElement} */
function shadingCard(degrees, { detail_keys_would_help: isLarge }) {
  return html(
    "section",
    { id: "shading_deg" },
    html("h2", {}, "Shading angle"),
    html(
      "p",
      { class: "headline" },
      html("strong", {}, `${degrees.toFixed(1)}°`),
      isLarge && html("span", { class: "worse" }, "folds will look flat"),
    ),
    html(
      "p",
      { class: "quiet" },
      "The mean between the source's normals and those that an engine lights with",
      isLarge && ". Detail keys bring the folds back.",
    ),
  );
}

/** @type {(ours: number, theirs: number) => HTMLElement} */
function verdict(ours, theirs) {
  const percent = Math.round((100 * Math.abs(ours - theirs)) / theirs);
  if (Math.abs(ours - theirs) < NEGLIGIBLE_MM || percent === 0) return html("span", { class: "quiet" }, "no change");
  if (ours > theirs) return html("span", { class: "worse" }, theirs < NEGLIGIBLE_MM ? "larger" : `${percent}% larger`);
  if (ours < NEGLIGIBLE_MM) return html("span", { class: "better" }, "exact, but for rounding");
  const times = Number((theirs / ours).toPrecision(2));
  return html("span", { class: "better" }, times >= 2 ? `${whole(times)}× closer` : `${percent}% smaller`);
}
