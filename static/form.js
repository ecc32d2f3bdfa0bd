// The form with script: chosen files, upload progress, and errors that keep what was chosen.

import { chooseFiles, isReadable } from "./files.js";

const form = document.querySelector("#count");
const sending = form.querySelector("#sending");
const filesSettled = form.elements.files ? chooseFiles(form, showProblem) : () => {};
let upload;

function showProblem(...content) {
  const problem = form.querySelector("#problem");
  problem.firstElementChild.replaceChildren(...content);
  problem.hidden = false;
  problem.focus();
}

// Another tab, because leaving this page would lose the chosen files.
function askToSignIn() {
  const link = Object.assign(document.createElement("a"), {
    href: location.href, target: "_blank", textContent: "Sign in in a new tab",
  });
  showProblem("The server needs its access token again. ", link, ", then press Count here.");
}

// Takes the messages from the server's page and leaves the fields alone: script cannot refill files.
function showRefusal({ response: page, status, statusText }) {
  if (status === 401) return askToSignIn();
  const reason = page?.querySelector("#problem .notice, .mishap .reason");
  if (!reason) return showProblem(`The server refused this: ${status} ${statusText}`);
  for (const control of page.querySelectorAll("#count [aria-describedby]")) {
    const [mine, help] = [form.elements[control.name], `#${control.id}-help`];
    if (!mine) continue;
    const invalid = control.classList.contains("is-invalid");
    form.querySelector(help).replaceWith(page.querySelector(help));
    mine.classList.toggle("is-invalid", invalid);
    mine.ariaInvalid = invalid;
    if (invalid) mine.closest("details")?.setAttribute("open", "");
  }
  const token = page.querySelector("#csrf_token");
  if (token) form.elements.csrf_token.value = token.value;
  showProblem(...reason.childNodes);
}

// A browser reports a changed file, a refusal that came early and a lost connection in one way.
async function explainFailure(files) {
  const readable = await Promise.all(files.map(isReadable));
  const changed = files.find((_, index) => !readable[index]);
  if (changed) {
    return showProblem(`${changed.name} was changed or moved after you chose it. Choose it again, then press Count.`);
  }
  const answer = await fetch(form.action, { method: "HEAD" }).catch(() => null);
  if (answer?.status === 401) return askToSignIn();
  showProblem("The upload did not reach the server. Check the connection and try again.");
}

function warnOfLeaving(event) {
  event.preventDefault();
}

function send(data, files) {
  const bar = sending.querySelector("progress");
  upload = new XMLHttpRequest();
  upload.open("POST", form.action);
  upload.responseType = "document";
  upload.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    sending.querySelector("span").textContent = `Uploading: ${Math.floor(100 * bar.value)}%`;
  };
  upload.onerror = () => explainFailure(files);
  upload.onloadend = () => {
    removeEventListener("beforeunload", warnOfLeaving);
    if (upload.status === 200) return location.assign(upload.responseURL);
    sending.hidden = true;
    if (upload.status) showRefusal(upload);
  };
  addEventListener("beforeunload", warnOfLeaving);
  form.querySelector("#problem").hidden = true;
  sending.hidden = false;
  upload.send(data);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await filesSettled();
  if (!sending.hidden) return;
  const data = new FormData(form, event.submitter);
  if (data.has("sample")) for (const name of ["files", "text", "url", "urls", "site"]) data.delete(name);
  const files = [...data.values()].filter((value) => value instanceof File);
  // The server refuses these too, but only once the browser has tried to send them.
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > form.dataset.maxUpload || data.getAll("files").length > form.dataset.maxFiles) {
    showProblem(form.dataset.tooLarge);
  } else {
    send(data, files);
  }
});

// The crawl's options appear once there is a site. They then stay, so none is ever set unseen.
const crawling = form.querySelector("[data-awaits-site]");
function offerCrawling() {
  const fields = [form.elements.url, ...crawling.querySelectorAll("input, textarea, select")];
  const isSet = (field) => (field.type === "checkbox" ? field.checked : field.selectedIndex ?? field.value);
  if (fields.filter(Boolean).some(isSet)) delete crawling.dataset.awaitsSite;
}
if (crawling) {
  offerCrawling();
  addEventListener("pageshow", offerCrawling);
  form.elements.url?.addEventListener("input", offerCrawling);
  form.querySelector("#other-sites").addEventListener("click", () => {
    delete crawling.dataset.awaitsSite;
    crawling.open = true;
    form.elements.site.focus();
  });
}
addEventListener("pageshow", () => (sending.hidden = true));
sending.querySelector("button").addEventListener("click", () => upload.abort());
