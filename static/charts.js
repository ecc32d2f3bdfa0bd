// Draws each figure that the `chart` macro wrote, in the page's colours.

import { offerSaving, onPaper, theme } from "./saving.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
let loading;

// Plotly is large, so only a page with a chart asks for it.
function plotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = document.body.dataset.plotly;
    script.onload = () => resolve(window.Plotly);
    script.onerror = reject;
    document.head.append(script);
  }));
}

// Only values of colour attributes are looked up: a user's word may well be "--map".
function paint(key, value, theme) {
  const resolve = (colour) => (String(colour).startsWith("--") ? theme(colour) : colour);
  if (!key.endsWith("color")) return value;
  return Array.isArray(value) ? value.map(resolve) : resolve(value);
}

function template(theme) {
  const axis = {
    automargin: true,
    fixedrange: true,
    gridcolor: theme("--rule"),
    zerolinecolor: theme("--edge"),
    title: { standoff: 8, font: { color: theme("--muted"), size: 13 } },
  };
  return {
    layout: {
      font: { family: theme("--sans"), color: theme("--ink"), size: 13 },
      paper_bgcolor: theme("--card"),
      plot_bgcolor: theme("--card"),
      colorway: ["--map", "--reduce", "--split", "--combine"].map(theme),
      margin: { l: 8, r: 16, t: 8, b: 8 },
      minreducedheight: 24,
      legend: {
        orientation: "h",
        x: 0,
        y: 1,
        yanchor: "bottom",
        maxheight: 100,
        traceorder: "normal",
        font: { size: 12 },
      },
      hoverlabel: { bgcolor: theme("--card"), font: { color: theme("--ink") } },
      dragmode: false,
      xaxis: axis,
      yaxis: axis,
    },
  };
}

// A chart in a closed lesson has no width until the lesson opens.
const hidden = new ResizeObserver((entries) =>
  entries.forEach(({ target }) => target.offsetParent && draw(target)),
);

// Plotly breaks a line at an empty point.
function breakLines({ data, links, gaps }) {
  for (const gap of gaps.toReversed()) {
    const points = data[0].x.length;
    data.forEach(({ x, y, hovertext }, trace) => {
      links.splice(trace * (points + 1) + gap, 0, "");
      for (const values of [x, y, hovertext]) values.splice(gap, 0, null);
    });
  }
}

function themed(json, theme) {
  const chart = JSON.parse(json, (key, value) => paint(key, value, theme));
  breakLines(chart);
  return { ...chart, layout: { template: template(theme), ...chart.layout } };
}

async function draw(figure) {
  if (!figure.offsetParent) return hidden.observe(figure);
  hidden.unobserve(figure);
  const Plotly = await plotly();
  const plot = figure.querySelector(".plot");
  const { data, layout, name, links } = themed(figure.dataset.chart, theme);
  const follow = (index) => links[index] && location.assign(links[index]);
  const config = { displayModeBar: false, responsive: true, showTips: false };

  await Plotly.newPlot(plot, data, layout, config);
  plot.on("plotly_click", ({ points: [{ curveNumber, pointIndex }] }) =>
    follow(data.slice(0, curveNumber).reduce((before, trace) => before + trace.x.length, pointIndex)),
  );
  if (layout.yaxis?.ticktext && links.length) {
    plot.querySelector(".yaxislayer-above").classList.add("linked");
    plot.onclick = ({ target }) => follow(target.closest(".ytick")?.__data__.x);
  }
  offerSaving(figure, name, (format) => {
    // Some drawing programs show the marks that isolate a label's direction as boxes.
    const { data, layout } = themed(figure.dataset.chart.replace(/\\u206[89]/g, ""), onPaper);
    const size = { width: Math.max(plot.clientWidth, 640), height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    return Plotly.toImage({ data, layout }, { format, ...size });
  });
  figure.dataset.drawn = "";
}

export function drawCharts(within = document) {
  within.querySelectorAll("[data-chart]").forEach(draw);
}

drawCharts();
dark.addEventListener("change", () => drawCharts());
// A chart inside a closed fold has no width until the fold opens.
document.addEventListener("toggle", ({ target }) => target.open && drawCharts(target), true);
