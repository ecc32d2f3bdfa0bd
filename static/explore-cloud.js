// A word cloud. The browser measures and draws each word, so every script gets its own font,
// joining and direction.

const COLOURS = ["--accent", "--ink", "--reduce", "--combine"];
const LONGEST = 40;
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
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

export function showCloud(figure) {
  const canvas = figure.querySelector("canvas");
  const context = canvas.getContext("2d");
  const words = JSON.parse(figure.dataset.cloud);
  let boxes, width;

  function draw() {
    width = canvas.clientWidth;
    const height = 420;
    const scale = Math.max(devicePixelRatio, 2);
    boxes = layOut(context, words, width, height);
    Object.assign(canvas, { width: width * scale, height: height * scale });
    context.scale(scale, scale);
    context.fillStyle = theme("--card");
    context.fillRect(0, 0, width, height);
    boxes.forEach((box, rank) => {
      context.font = font(box.size);
      context.fillStyle = theme(COLOURS[rank % COLOURS.length]);
      context.fillText(box.text, box.x + box.left, box.y + box.top);
    });
    figure.dataset.drawn = boxes.length;
  }

  const under = ({ offsetX: x, offsetY: y }) => boxes.find((box) => overlaps(box, { x, y, width: 0, height: 0 }));
  canvas.onclick = (event) => under(event)?.link && location.assign(under(event).link);
  canvas.onmousemove = (event) => {
    const box = under(event);
    canvas.title = box ? `${box.text}: ${box.count.toLocaleString("en")}` : "";
    canvas.classList.toggle("linked", Boolean(box));
  };
  figure.querySelector("button").onclick = () =>
    Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: "word-cloud.png" }).click();

  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  addEventListener("resize", () => width !== canvas.clientWidth && draw());
}
