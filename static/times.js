// Fills in the timings on a job's first page when they have been measured.

// Each question takes a little from the cores that are being timed, so they grow rarer.
for (let pause = 300, box; (box = document.querySelector("[data-again]")); pause = Math.min(pause * 1.5, 1500)) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const progress = await fetch(box.dataset.again).catch(() => null);
  if (![204, 401, 404].includes(progress?.status)) continue;
  const response = await fetch(location.href).catch(() => null);
  if (!response) continue;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  box.replaceChildren(...(page.querySelector(".times")?.children ?? []));
  delete box.dataset.again;
}
