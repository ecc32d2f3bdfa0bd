// Keeps the `working` macro's progress bars current, and shows the page anew when the work ends.

const LONGEST_PAUSE = 1000;

async function follow(box) {
  const bar = box.querySelector("progress");
  // Small jobs end within moments, so ask often at first and then less.
  for (let pause = 100; ; pause = Math.min(pause * 1.3, LONGEST_PAUSE)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const response = await fetch(box.dataset.live).catch(() => null);
    if ([204, 401, 404].includes(response?.status)) return location.reload();
    const status = response?.ok
      ? await response.json()
      : { headline: "The server is not answering", detail: "Trying again.", share: null };
    for (const part of ["headline", "detail"]) {
      const element = box.querySelector(`.${part}`);
      // A screen reader announces every write, also of the same text.
      if (element.textContent !== status[part]) element.textContent = status[part];
    }
    if (status.share === null) bar.removeAttribute("value");
    else bar.value = status.share;
  }
}

document.querySelectorAll("[data-live]").forEach(follow);
