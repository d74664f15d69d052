// Draws a Plotly figure in place, so that zoom and camera survive a rerun, and reports user input.

const HOVER_DELAY_MS = 120;
const MAX_CLICK_PIXELS = 4;
// A click is reported after this long, unless a second one makes it a double click.
const DOUBLE_CLICK_MS = 250;
// Other charts wait this long, which lets the map repaint first.
const SIDE_CHART_DELAY_MS = 150;
const KEY_STEP = 0.1;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_FACTORS = { "+": 0.8, "=": 0.8, "-": 1.25 };

function loadPlotly(source) {
  window.coteriePlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: source, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.coteriePlotly;
}

function mountChart(parent) {
  const plot = Object.assign(document.createElement("div"), { className: "coterie-plot" });
  const tooltip = Object.assign(document.createElement("div"), { className: "coterie-tip", hidden: true });
  plot.setAttribute("role", "figure");
  const keyHints = Object.assign(document.createElement("div"), { className: "coterie-keys" });
  parent.append(plot, keyHints, tooltip);
  parent.classList.add("coterie-chart");
  const resizeObserver = new ResizeObserver(() => {
    const width = plot.clientWidth;
    if (width && plot._fullLayout && Math.abs(plot._fullLayout.width - width) > 1) window.Plotly.Plots.resize(plot);
  });
  resizeObserver.observe(plot);
  return { plot, tooltip, keyHints, resizeObserver, hoverSerial: 0 };
}

// Returns the pointer's position and its hit radius, both in data units, or null outside the axes.
function getPointerPosition(plot, event) {
  const { xaxis, yaxis } = plot._fullLayout;
  const box = plot.getBoundingClientRect();
  const x = event.clientX - box.left - xaxis._offset;
  const y = event.clientY - box.top - yaxis._offset;
  if (x < 0 || y < 0 || x > xaxis._length || y > yaxis._length) return null;
  const getRadius = (axis, pixel) => Math.abs(axis.p2d(pixel + 8) - axis.p2d(pixel));
  return [xaxis.p2d(x), yaxis.p2d(y), getRadius(xaxis, x), getRadius(yaxis, y)];
}

// WebGL markers become vector ones, and the page's background is included so that the text stays legible.
function downloadImage(plot, format) {
  const paper_bgcolor = getComputedStyle(plot).getPropertyValue("--st-background-color");
  const toVectorTrace = (trace) => (format === "svg" && trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace);
  const images = plot.layout.images?.filter((image) => image.name !== "tile");
  const figure = { data: plot.data.map(toVectorTrace), layout: { ...plot.layout, images, paper_bgcolor } };
  const { width, height } = plot._fullLayout;
  window.Plotly.downloadImage(figure, { format, width, height, scale: format === "png" ? 2 : 1, filename: "chart" });
}

function createDownloadButton(format) {
  const name = format.toUpperCase();
  const svg = `<svg viewBox="0 0 24 24" xmlns="http://www.w3.org/2000/svg"><text x="12" y="16" text-anchor="middle"
    font-size="11.5" font-weight="700" fill="#8a8f98">${name}</text></svg>`;
  return { name, title: `Download as ${name}`, icon: { svg }, click: (plot) => downloadImage(plot, format) };
}

// Created once: Plotly redraws everything when its configuration holds new functions.
const DOWNLOAD_BUTTONS = ["png", "svg"].map(createDownloadButton);

function getModeBarButtons({ interactive, picks, brushes, figure }) {
  if (!interactive || brushes) return [DOWNLOAD_BUTTONS];
  if (figure.layout.scene) return [DOWNLOAD_BUTTONS, ["zoom3d", "pan3d", "tableRotation", "resetCameraDefault3d"]];
  return [DOWNLOAD_BUTTONS, [...(picks ? ["lasso2d", "select2d"] : []), "zoom2d", "pan2d", "resetScale2d"]];
}

function sendSelection(chart, selection) {
  const { data, setStateValue } = chart.component;
  const hidden = chart.plot.data.filter((trace) => trace.visible === "legendonly").map((trace) => Number(trace.legendgroup));
  if (data.picks) setStateValue("pick", { axes: [0, 0], ...selection, hidden, map: data.figure.layout.uirevision, serial: Date.now() });
}

const getBoxCorners = (x, y) => [[0, 1, 1, 0].map((end) => x[end]), [0, 0, 1, 1].map((end) => y[end])];

// A lasso is sent to the server as a polygon, since a rasterised map has no markers to hit-test.
function addSelectionListeners(chart) {
  const { plot } = chart;
  plot.addEventListener("pointerdown", (event) => (chart.pointerDownEvent = event), true);
  // Plotly covers the page during a drag, so the release may occur outside the plot.
  chart.onPointerUp = (event) => {
    const { pointerDownEvent } = chart;
    if (!pointerDownEvent || chart.handledEvent === pointerDownEvent) return;
    chart.handledEvent = pointerDownEvent;
    const isClick = Math.hypot(event.clientX - pointerDownEvent.clientX, event.clientY - pointerDownEvent.clientY) < MAX_CLICK_PIXELS;
    if (!isClick || pointerDownEvent.button || pointerDownEvent.target.closest(".modebar, .legend")) return;
    const isSecondClick = event.timeStamp - chart.clickTime < DOUBLE_CLICK_MS;
    chart.clickTime = event.timeStamp;
    clearTimeout(chart.clickTimer);
    const target = plot.layout.scene ? { row: chart.row } : { near: getPointerPosition(plot, event) };
    if (isSecondClick || (target.row ?? target.near) == null) return;
    chart.clickTimer = setTimeout(() => sendSelection(chart, { ...target, adds: event.shiftKey }), DOUBLE_CLICK_MS);
  };
  document.addEventListener("pointerup", chart.onPointerUp, true);
  plot.on("plotly_selected", (selection) => {
    const { lassoPoints: lasso, range: box } = selection ?? {};
    if (!lasso && !box) return;
    // In a figure of several panels, the keys are the ids of the panel's axes, such as "x2" and "y3".
    const ids = ["x", "y"].map((letter) => Object.keys(lasso ?? box).find((id) => id.startsWith(letter)));
    const [x, y] = ids.map((id) => (lasso ?? box)[id]);
    const axes = ids.map((id) => Number(id.slice(1) || 1) - 1);
    sendSelection(chart, { loop: lasso ? [x, y] : getBoxCorners(x, y), axes, adds: chart.pointerDownEvent.shiftKey });
    // The server fades the other rows; Plotly's own outline and fading would otherwise persist.
    window.Plotly.update(plot, { selectedpoints: null }, { selections: [] });
  });
}

// Arrows pan or rotate, + and - zoom, 0 resets the view, and Enter selects all that is in view.
function onKeyDown(chart, event) {
  const { plot } = chart;
  const [dx, dy] = ARROW_DIRECTIONS[event.key] ?? [0, 0];
  const zoom = ZOOM_FACTORS[event.key] ?? 1;
  const changesView = dx || dy || zoom !== 1;
  if (event.target !== plot || event.ctrlKey || event.metaKey || event.altKey) return;
  if (plot.layout.scene) {
    if (!changesView) return;
    const { x, y, z } = plot._fullLayout.scene._scene.getCamera().eye;
    const [radius, azimuth] = [Math.hypot(x, y) * zoom, Math.atan2(y, x) + dx * KEY_STEP * 2];
    const eye = { x: radius * Math.cos(azimuth), y: radius * Math.sin(azimuth), z: z * zoom + dy * KEY_STEP * 2 };
    window.Plotly.relayout(plot, { "scene.camera.eye": eye });
  } else {
    const { xaxis, yaxis } = plot._fullLayout;
    const transformRange = (axis, direction) => {
      // A date axis has its range as text.
      const [low, high] = axis.range.map((end) => axis.r2l(end));
      return [-0.5, 0.5].map((end) => axis.l2r((low + high) / 2 + (high - low) * (direction * KEY_STEP + end * zoom)));
    };
    if (changesView) window.Plotly.relayout(plot, { "xaxis.range": transformRange(xaxis, dx), "yaxis.range": transformRange(yaxis, dy) });
    else if (event.key === "0") plot.querySelector('.modebar-btn[data-val="reset"]').click();
    else if (event.key === "Enter") sendSelection(chart, { loop: getBoxCorners(xaxis.range, yaxis.range), adds: event.shiftKey });
    else return;
  }
  chart.keyboardRevision = plot.layout.uirevision;
  event.preventDefault();
}

// Plotly carries 2D axis ranges over to the next figure only where the mouse set them. It records a camera too early,
// before the wheel or a drag's last step has moved it, and not at all when a drag ends outside the plot.
function preserveView({ plot, keyboardRevision }, layout) {
  if (!layout.uirevision || layout.uirevision !== plot.layout?.uirevision) return;
  if (layout.scene) layout.scene.camera = plot._fullLayout.scene._scene?.getCamera();
  else if (keyboardRevision === layout.uirevision) {
    for (const axis of ["xaxis", "yaxis"]) layout[axis].range = [...plot._fullLayout[axis].range];
  }
}

// Plotly resets to the ranges of the first figure that it drew, even after the axes have changed.
function setResetRanges(plot, layout) {
  for (const [name, axis] of Object.entries(layout)) {
    const drawnAxis = /^[xy]axis\d*$/.test(name) && axis.range && plot._fullLayout[name];
    if (drawnAxis) [drawnAxis._rangeInitial0, drawnAxis._rangeInitial1] = axis.range;
  }
}

function addViewListeners(chart) {
  const { plot, tooltip } = chart;
  const cancelHover = () => {
    clearTimeout(chart.hoverTimer);
    chart.hoverSerial += 1;
    tooltip.hidden = true;
  };
  const requestTooltip = (query) => {
    cancelHover();
    const sendRequest = () => chart.component.setTriggerValue("hover", { ...query, serial: chart.hoverSerial });
    chart.hoverTimer = setTimeout(sendRequest, HOVER_DELAY_MS);
  };
  const is2d = () => !plot.layout.scene;
  plot.tabIndex = 0;
  plot.onkeydown = (event) => onKeyDown(chart, event);
  plot.on("plotly_relayout", () => {
    const { data, setStateValue } = chart.component;
    if (!data.zooms) return;
    const { xaxis, yaxis } = plot._fullLayout;
    const window = [...xaxis.range, ...yaxis.range];
    if (String(window) !== String(data.zooms)) setStateValue("view", { window, map: data.figure.layout.uirevision });
  });
  // Only the map asks the server for tooltips.
  if (!("tip" in chart.component.data)) return;
  plot.onmouseleave = cancelHover;
  plot.onmousemove = (event) => {
    chart.pointer = event;
    if (!is2d()) return;
    const near = !event.buttons && getPointerPosition(plot, event);
    near ? requestTooltip({ near }) : cancelHover();
  };
  plot.on("plotly_hover", ({ points }) => {
    const row = points[0].customdata;
    if (!is2d() && row !== chart.row) requestTooltip({ row: (chart.row = row) });
  });
  plot.on("plotly_unhover", () => {
    chart.row = undefined;
    if (!is2d()) cancelHover();
  });
}

function showTooltip(chart, response) {
  if (!response || response.serial !== chart.hoverSerial || !response.lines.length || !chart.pointer) return;
  const { tooltip, plot, pointer } = chart;
  tooltip.replaceChildren(...response.lines.map((text) => Object.assign(document.createElement("div"), { textContent: text })));
  tooltip.hidden = false;
  const box = plot.getBoundingClientRect();
  const [x, y] = [pointer.clientX - box.left, pointer.clientY - box.top];
  tooltip.style.left = `${x > box.width / 2 ? x - tooltip.offsetWidth - 14 : x + 14}px`;
  tooltip.style.top = `${Math.max(0, Math.min(y - 10, box.height - tooltip.offsetHeight))}px`;
}

// Plotly recreates a chart whenever its configuration differs, and new button functions always do.
function getConfig(chart) {
  const { data } = chart.component;
  const configKey = String([data.picks, Boolean(data.figure.layout.scene)]);
  chart.configs ??= {};
  // By default WebGL draws four pixels for each of an ordinary screen's.
  const plotGlPixelRatio = Math.min(2, Math.max(1, window.devicePixelRatio));
  return (chart.configs[configKey] ??= { ...data.config, plotGlPixelRatio, modeBarButtons: getModeBarButtons(data) });
}

async function drawChart(chart) {
  const Plotly = await loadPlotly(chart.component.data.plotly);
  const { data } = chart.component;
  const { plot } = chart;
  if (!plot.isConnected) return;
  const style = getComputedStyle(plot);
  const font = { color: style.getPropertyValue("--st-text-color"), family: style.fontFamily, size: 13 };
  const renderKey = `${data.revision} ${font.color} ${data.tiles?.length}`;
  if (chart.renderKey !== renderKey) {
    const isFirstDraw = !chart.renderKey;
    chart.renderKey = renderKey;
    plot.setAttribute("aria-label", data.about);
    const selectionHint = data.picks ? ", Enter selects what is in view" : "";
    chart.keyHints.textContent = data.figure.layout.scene ? "Arrows turn, + and - zoom" : `Arrows move, + and - zoom, 0 resets${selectionHint}`;
    const modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8a8f98", activecolor: font.color };
    // Plotly keeps the layout that it is given, and writes the user's zoom into it.
    const layout = { ...structuredClone(data.figure.layout), font, modebar, height: data.height };
    if (data.tiles?.length) layout.images = [...data.tiles, ...(layout.images ?? [])];
    preserveView(chart, layout);
    await Plotly.react(plot, data.figure.data, layout, getConfig(chart));
    setResetRanges(plot, data.figure.layout);
    if (isFirstDraw && data.interactive) addViewListeners(chart);
    if (isFirstDraw && data.interactive) addSelectionListeners(chart);
    plot.dataset.drawn = Number(plot.dataset.drawn ?? 0) + 1;
  }
  showTooltip(chart, data.tip);
}

export default function (component) {
  if (!component.data.figure) return void loadPlotly(component.data.plotly);
  const chart = (component.parentElement.coterieChart ??= mountChart(component.parentElement));
  chart.component = component;
  chart.plot.style.height = `${component.data.height}px`;
  clearTimeout(chart.drawTimer);
  if (component.data.interactive && !component.data.brushes) drawChart(chart);
  else chart.drawTimer = setTimeout(() => drawChart(chart), SIDE_CHART_DELAY_MS);
  return () => {
    clearTimeout(chart.clickTimer);
    chart.resizeObserver.disconnect();
    document.removeEventListener("pointerup", chart.onPointerUp, true);
    window.Plotly?.purge(chart.plot);
  };
}
