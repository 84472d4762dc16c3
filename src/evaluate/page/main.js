"use strict";

/** @type {PageData} */
const DATA = { ...JSON.parse(part("data").textContent), preview: JSON.parse(part("preview").textContent) };
showHeading(DATA);
showFigures(DATA.report);
const PLAYER = new Player(DATA);
showSections(DATA.report, PLAYER);
