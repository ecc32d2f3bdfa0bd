// The form's list of files. Picking and dropping add to it, each file once, and each can be removed.

const COMPARED_BYTES = 65536;

// The start of a file; null if it was changed or moved since it was chosen, which browsers refuse.
function head(file) {
  return file.slice(0, COMPARED_BYTES).text().catch(() => null);
}

export async function isReadable(file) {
  return (await head(file)) !== null;
}

// A page is never told a file's path. Two files of one name may come from different folders, and
// one file may come alone and again inside its folder.
async function isSameFile(old, file) {
  const [shorter, longer] = [old.name, file.name].sort((a, b) => a.length - b.length);
  if (!`/${longer}`.endsWith(`/${shorter}`)) return false;
  const before = await head(old);
  if (before === null) return true; // It has been saved again.
  return old.size === file.size && old.lastModified === file.lastModified && before === (await head(file));
}

async function merged(chosen, added) {
  const lastPart = (file) => file.name.split("/").pop();
  const namesakes = Map.groupBy(chosen, lastPart);
  const replaced = new Set();
  for (const file of added) {
    for (const old of namesakes.get(lastPart(file)) ?? []) {
      if (await isSameFile(old, file)) replaced.add(old);
    }
  }
  return [...chosen.filter((file) => !replaced.has(file)), ...added];
}

// A dropped folder is an entry that must be walked; the browser lists it a batch at a time.
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1), { lastModified: file.lastModified })];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.flat();
    files.push(...(await Promise.all(batch.map(filesIn))));
  }
}

async function dropped({ items }) {
  const found = [...items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}

// Takes over the form's file field. Gives a function to wait until the field holds all that was added.
export function chooseFiles(form, showProblem) {
  const picker = form.elements.files;
  const [list, clear] = [form.querySelector("#chosen"), form.querySelector("#clear")];
  let chosen = [];
  let adding = Promise.resolve();

  function row(file) {
    const item = form.querySelector("#chosen-file").content.firstElementChild.cloneNode(true);
    item.querySelector("bdi").textContent = file.name;
    item.querySelector("button").ariaLabel = `Remove ${file.name}`;
    item.querySelector("button").onclick = () => keepOnly(chosen.filter((other) => other !== file));
    return item;
  }

  function show(files) {
    const all = new DataTransfer();
    for (const file of files) all.items.add(file);
    picker.files = all.files;
    chosen = files;
    list.replaceChildren(...files.map(row));
    clear.hidden = files.length < 2;
  }

  function keepOnly(files) {
    show(files);
    picker.focus();
  }

  function add(files) {
    adding = adding
      .then(async () => show(await merged(chosen, await files)))
      .catch((error) => showProblem(`A dropped file could not be read: ${error.message}`));
  }

  show([...picker.files]);
  addEventListener("pageshow", () => adding.then(() => show([...picker.files])));
  picker.addEventListener("change", () => add([...picker.files]));
  clear.addEventListener("click", () => keepOnly([]));
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      // Dragged text, and files dropped on another file field, are the browser's to handle.
      const elsewhere = event.target !== picker && event.target.type === "file";
      if (elsewhere || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop") add(dropped(event.dataTransfer));
    });
  }
  return () => adding;
}
