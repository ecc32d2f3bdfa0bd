// The form with script: dropped files, upload progress, and errors that keep the chosen files.

const form = document.querySelector("#count");
const picker = form.elements.files;
const sending = form.querySelector("#sending");
let upload;

function showChosen() {
  const names = [...picker.files].map((file) => file.name);
  const more = names.length > 5 ? ` and ${(names.length - 5).toLocaleString("en")} more` : "";
  form.querySelector("#chosen").textContent = names.length > 1 ? names.slice(0, 5).join(", ") + more : "";
  form.querySelector("#clear").hidden = !names.length;
}

// A dropped folder is an entry that must be walked; the browser lists it a batch at a time.
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.flat();
    files.push(...(await Promise.all(batch.map(filesIn))));
  }
}

async function addDropped({ items }) {
  const dropped = [...items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  const all = new DataTransfer();
  for (const file of [...picker.files, ...(await Promise.all(dropped)).flat()]) all.items.add(file);
  picker.files = all.files;
  showChosen();
}

function showProblem(...content) {
  const problem = form.querySelector("#problem");
  problem.firstElementChild.replaceChildren(...content);
  problem.hidden = false;
  problem.focus();
}

// Takes the messages from the server's page and leaves the fields alone: script cannot refill files.
function showRefusal({ response: page, status, statusText }) {
  const reason = page?.querySelector("#problem .notice, .mishap .reason");
  if (!reason) return showProblem(`The server refused this: ${status} ${statusText}`);
  for (const control of page.querySelectorAll("#count [aria-describedby]")) {
    const [mine, help] = [form.elements[control.name], `#${control.id}-help`];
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

function send(data) {
  const bar = sending.querySelector("progress");
  upload = new XMLHttpRequest();
  upload.open("POST", form.action);
  upload.responseType = "document";
  upload.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    sending.querySelector("span").textContent = `Uploading: ${Math.floor(100 * bar.value)}%`;
  };
  upload.onload = () =>
    upload.status === 200 ? location.assign(upload.responseURL) : showRefusal(upload);
  upload.onerror = () => showProblem("The upload did not reach the server. Check the connection and try again.");
  upload.onloadend = () => (sending.hidden = upload.status !== 200);
  sending.hidden = false;
  upload.send(data);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!sending.hidden) return;
  const data = new FormData(form, event.submitter);
  if (data.has("sample")) for (const name of ["files", "text", "url", "site"]) data.delete(name);
  const files = [...data.values()].filter((value) => value instanceof File);
  // The server refuses these too, but only once the browser has tried to send them.
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > form.dataset.maxUpload || data.getAll("files").length > form.dataset.maxFiles) {
    showProblem(form.dataset.tooLarge);
  } else {
    send(data);
  }
});
addEventListener("pageshow", () => (sending.hidden = true));
sending.querySelector("button").addEventListener("click", () => upload.abort());

if (picker) {
  picker.addEventListener("change", showChosen);
  addEventListener("pageshow", showChosen);
  form.querySelector("#clear").addEventListener("click", () => {
    picker.value = "";
    picker.focus();
    showChosen();
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      // Dragged text, and files dropped on another file field, are the browser's to handle.
      const elsewhere = event.target !== picker && event.target.type === "file";
      if (elsewhere || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop") {
        addDropped(event.dataTransfer).catch((error) => showProblem(`A dropped file could not be read: ${error.message}`));
      }
    });
  }
}
