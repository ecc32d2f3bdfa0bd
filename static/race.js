// Plays each race that the `race` macro wrote, slowed down. Without this it stands at its finish.

const PLAY_SECONDS = 6;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

function clock(seconds, longest) {
  const [value, most, unit] = longest < 1 ? [seconds * 1000, longest * 1000, "ms"] : [seconds, longest, "s"];
  return `${value.toFixed(most < 10 ? 2 : most < 100 ? 1 : 0)} ${unit}`;
}

function prepare(race) {
  const longest = Number(race.dataset.race);
  const slowed = Math.max(Number((PLAY_SECONDS / longest).toPrecision(1)), longest < 15 ? 2 : 1);
  const [button, slider] = ["button", "input"].map((name) => race.querySelector(name));
  const runners = [...race.querySelectorAll(".runner")].map((element) => {
    const dial = element.querySelector(".clock");
    return { element, dial, seconds: Number(element.dataset.seconds), result: dial.textContent };
  });
  let frame;

  function show(share) {
    slider.value = share;
    race.style.setProperty("--now", share);
    for (const { element, dial, seconds, result } of runners) {
      const finished = share >= seconds / longest;
      element.classList.toggle("finished", finished);
      dial.textContent = finished ? result : clock(share * longest, longest);
    }
  }

  function pause() {
    frame = cancelAnimationFrame(frame);
    button.textContent = "Play";
  }

  function play() {
    let share = slider.valueAsNumber % 1;
    let last;
    button.textContent = "Pause";
    frame = requestAnimationFrame(function step(now) {
      // A hidden tab gets no frames, and the race then waits for its viewer.
      share += Math.min(now - (last ?? now), 250) / (1000 * longest * slowed);
      last = now;
      show(Math.min(share, 1));
      if (share < 1) frame = requestAnimationFrame(step);
      else pause();
    });
  }

  button.onclick = () => (frame ? pause() : play());
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  race.querySelector(".pace").textContent =
    slowed > 1 ? `Recorded, and slowed down ${slowed.toLocaleString("en")} times` : "Recorded, at its real speed";
  race.querySelector(".controls").hidden = false;
  slider.value = 1;
  // An address with a fragment leads to something else on the page.
  if ("plays" in race.dataset && !calm.matches && ["", "#timing"].includes(location.hash)) play();
}

document.querySelectorAll("[data-race]").forEach(prepare);
