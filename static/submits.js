// Stops the second half of a double click, and a search whose address a server would refuse.

const LONGEST_QUERY = 3500; // gunicorn takes a request line of 4,094 bytes.
const DOUBLE_CLICK_MS = 2000;
const lastSent = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (event.timeStamp - lastSent.get(form) < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent.set(form, event.timeStamp);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "get") return;
  if (String(new URLSearchParams(new FormData(form))).length <= LONGEST_QUERY) return;
  event.preventDefault();
  const longest = [...form.elements].reduce((a, b) => (b.value.length > a.value.length ? b : a));
  const advice = longest.name === "ignore" ? " Rerun takes a long list, pasted or as a file." : "";
  longest.setCustomValidity(`This is too long to go in the page's address.${advice}`);
  longest.reportValidity();
  longest.addEventListener("input", () => longest.setCustomValidity(""), { once: true });
});
