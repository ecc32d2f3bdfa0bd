// Fills in what follows a concordance's first lines, and draws the word cloud.

import { drawCharts } from "./charts.js";

// Each placeholder links to a page of its own, which has the part that it stands for.
async function follow(place) {
  place.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(place.querySelector("a").href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    place.replaceChildren(...page.querySelector("[data-lifted]").children);
    place.classList.remove("waiting");
    drawCharts(place);
  } finally {
    place.removeAttribute("aria-busy");
  }
}

document.querySelectorAll("[data-follows]").forEach(follow);

const cloud = document.querySelector("[data-cloud]");
if (cloud) import("./explore-cloud.js").then(({ showCloud }) => showCloud(cloud));
