// A word cloud. The browser measures and draws each word, so every script gets its own font,
// joining and direction.

import { offerSaving, onPaper, theme } from "./saving.js";

const COLOURS = ["--accent", "--ink", "--reduce", "--combine"];
const LONGEST = 40;
const font = (size) => `600 ${size}px ${theme("--serif")}`;

function overlaps(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

// Walks outwards from the middle along a spiral, to the first place where the box is free.
function place(box, placed, width, height) {
  let last;
  for (let turn = 0; turn < 0.72; turn += 0.00012) {
    box.x = width * (0.5 + turn * Math.cos(turn * 400)) - box.width / 2;
    box.y = height * (0.5 + turn * Math.sin(turn * 400)) - box.height / 2;
    if (box.x < 0 || box.y < 0 || box.x + box.width > width || box.y + box.height > height) continue;
    if (last && overlaps(box, last)) continue;
    last = placed.find((other) => overlaps(box, other));
    if (!last) return true;
  }
  return false;
}

// A word's area follows its count. All shrink together until every one has found room.
function layOut(context, words, width, height, largest = Math.min(width, height) / 3.5) {
  const placed = [];
  for (const [word, count, link] of words) {
    const text = [...word].length > LONGEST ? `${[...word].slice(0, LONGEST).join("")}…` : word;
    const size = Math.max(largest * Math.sqrt(count / words[0][1]), Math.min(largest / 5, 12));
    context.font = font(size);
    const ink = context.measureText(text);
    const gap = 2 + size / 10;
    const box = {
      text, count, link, size,
      left: ink.actualBoundingBoxLeft + gap,
      top: ink.actualBoundingBoxAscent + gap / 2,
      width: ink.actualBoundingBoxLeft + ink.actualBoundingBoxRight + 2 * gap,
      height: ink.actualBoundingBoxAscent + ink.actualBoundingBoxDescent + gap,
    };
    if (place(box, placed, width, height)) placed.push(box);
    else if (largest > 4) return layOut(context, words, width, height, largest * 0.88);
  }
  return placed;
}

function paint(canvas, boxes, width, height, colour, chosen) {
  const context = canvas.getContext("2d");
  const scale = Math.max(devicePixelRatio, 3);
  Object.assign(canvas, { width: width * scale, height: height * scale });
  context.scale(scale, scale);
  context.fillStyle = colour("--card");
  context.fillRect(0, 0, width, height);
  boxes.forEach((box, rank) => {
    context.fillStyle = colour("--marker");
    if (box.text === chosen) context.fillRect(box.x, box.y, box.width, box.height);
    context.font = font(box.size);
    context.fillStyle = colour(COLOURS[rank % COLOURS.length]);
    context.fillText(box.text, box.x + box.left, box.y + box.top);
  });
  return canvas;
}

function asSvg(boxes, width, height) {
  const element = (name, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
    made.append(...children);
    return made;
  };
  const words = boxes.map(({ x, y, left, top, size, text }, rank) => {
    const fill = onPaper(COLOURS[rank % COLOURS.length]);
    const allowed = text.replace(/[\0-\x1f\ufffe\uffff]/g, "\ufffd"); // XML has no way to write these.
    return element("text", { x: x + left, y: y + top, "font-size": size, fill }, allowed);
  });
  const whole = { width, height, viewBox: `0 0 ${width} ${height}` };
  const svg = element("svg", { ...whole, "font-family": theme("--serif"), "font-weight": 600 }, ...words);
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
}

export function showCloud(figure) {
  const canvas = figure.querySelector("canvas");
  const words = JSON.parse(figure.dataset.cloud);
  const height = canvas.clientHeight;
  let boxes, width;

  function draw() {
    width = canvas.clientWidth;
    boxes = layOut(canvas.getContext("2d"), words, width, height);
    paint(canvas, boxes, width, height, theme, figure.dataset.chosen);
    figure.dataset.drawn = boxes.length;
  }

  const under = ({ offsetX: x, offsetY: y }) => boxes.find((box) => overlaps(box, { x, y, width: 0, height: 0 }));
  canvas.onclick = (event) => under(event)?.link && location.assign(under(event).link);
  canvas.onmousemove = (event) => {
    const box = under(event);
    canvas.title = box ? `${box.text}: ${box.count.toLocaleString("en")}` : "";
    canvas.classList.toggle("linked", Boolean(box));
  };
  offerSaving(figure, "word-cloud", (format) =>
    format === "svg"
      ? asSvg(boxes, width, height)
      : paint(document.createElement("canvas"), boxes, width, height, onPaper).toDataURL(),
  );

  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  addEventListener("resize", () => width !== canvas.clientWidth && draw());
}
