"use strict";

const CHART_MARGIN = { left: 58, right: 14, top: 10, bottom: 22 };
const PIXELS_PER_DIGIT = 7;

/** Millimetres against frames, bones or shape keys, as SVG. */
class Chart {
  /**
   * A logarithmic axis is for counts from zero: it shows log(1 + count), with a label at each power of two.
   * @param {{width: number, height: number, first: number, last: number, topMm: number, label: string,
   *   logarithmic?: boolean}} extent
   */
  constructor(extent) {
    const { width, height, first, last, label } = extent;
    const stepMm = roundNumber(Math.max(extent.topMm, 0.001) / 5);
    const lines = Math.max(1, Math.ceil(extent.topMm / stepMm));
    this.extent = { ...extent, topMm: lines * stepMm };
    const labels = Array.from({ length: lines + 1 }, (_, line) => Number((line * stepMm).toPrecision(3)));
    const digits = Math.max(...labels.map((mm) => String(mm).length));
    this.left = CHART_MARGIN.left + PIXELS_PER_DIGIT * Math.max(0, digits - 3);
    this.node = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });

    for (const mm of labels) {
      const y = this.y(mm);
      this.node.append(
        svg("line", { class: "grid", x1: this.left, x2: width - CHART_MARGIN.right, y1: y, y2: y }),
        svg("text", { x: this.left - 6, y: y + 4, "text-anchor": "end" }, `${mm} mm`),
      );
    }
    const step = roundNumber(Math.max(1, ((last - first) * 60) / width));
    /** @type {(value: number) => number} */
    const next = (value) => (extent.logarithmic ? Math.max(1, 2 * value) : value + step);
    for (let value = Math.ceil(first / step) * step; value <= last; value = next(value))
      this.node.append(svg("text", { x: this.x(value), y: height - 5, "text-anchor": "middle" }, String(value)));
  }

  /** @param {number} value */
  x(value) {
    const { width, first, last, logarithmic } = this.extent;
    const scaled = logarithmic ? Math.log1p : Number;
    const fraction = last > first ? scaled(value - first) / scaled(last - first) : 0.5;
    return this.left + fraction * (width - this.left - CHART_MARGIN.right);
  }

  /** @param {number} mm */
  y(mm) {
    const { height, topMm } = this.extent;
    return CHART_MARGIN.top + (1 - mm / topMm) * (height - CHART_MARGIN.top - CHART_MARGIN.bottom);
  }

  /**
   * How far along the axis the pointer is, from 0 to 1.
   * @param {MouseEvent} event
   */
  fractionAt(event) {
    const x = event.clientX - this.node.getBoundingClientRect().left - this.left;
    return Math.max(0, Math.min(1, x / (this.extent.width - this.left - CHART_MARGIN.right)));
  }

  /** @param {string} style @param {number[][]} points */
  addLine(style, points) {
    if (points.length === 1) this.addDot(style, points[0]);
    const places = points.map(([value, mm]) => `${this.x(value).toFixed(1)},${this.y(mm).toFixed(1)}`);
    this.node.append(svg("polyline", { class: style, points: places.join(" ") }));
  }

  /** @param {string} style @param {number[]} point @param {string} [tip] */
  addDot(style, [value, mm], tip) {
    const dot = { class: style, cx: this.x(value), cy: this.y(mm), r: 3.5 };
    this.node.append(svg("circle", dot, tip && svg("title", {}, tip)));
  }

  /** Returns the function that moves it. */
  addPlayhead() {
    const line = svg("line", { class: "playhead", y1: CHART_MARGIN.top, y2: this.y(0) });
    this.node.append(line);
    return (/** @type {number} */ value) => void filled(line, { x1: this.x(value), x2: this.x(value) }, []);
  }
}
