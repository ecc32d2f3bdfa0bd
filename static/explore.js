// Fills in what follows a concordance's first lines, draws the word cloud, and helps the form of keywords.

import { drawCharts } from "./charts.js";

// Each placeholder links to a page of its own, which has the part that it stands for. Until the
// search has ended, that page answers 202, and shows its progress and a Cancel button.
async function follow(place) {
  place.setAttribute("aria-busy", "true");
  try {
    let response;
    for (let pause = 100; ; pause = Math.min(pause * 1.3, 1000)) {
      response = await fetch(place.querySelector("a").href);
      if (response.status !== 202) break;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const part = page.querySelector("[data-lifted]");
    if (!part) return;
    place.replaceChildren(...part.children);
    place.classList.remove("waiting");
    drawCharts(place);
  } finally {
    place.removeAttribute("aria-busy");
  }
}

document.querySelectorAll("[data-follows]").forEach(follow);

const cloud = document.querySelector("[data-cloud]");
if (cloud) import("./explore-cloud.js").then(({ showCloud }) => showCloud(cloud));

// A group can be compared only with another of its own field.
const compared = document.querySelector("select#this");
function offerItsField() {
  const field = compared.selectedOptions[0].parentElement.dataset.field;
  for (const group of document.querySelectorAll("#that [data-field]")) {
    group.hidden = group.disabled = group.dataset.field !== field;
    if (group.hidden && group.querySelector(":checked")) group.parentElement.selectedIndex = 0;
  }
}
if (compared) {
  offerItsField();
  compared.addEventListener("change", offerItsField);
}
