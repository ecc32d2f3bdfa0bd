// What a figure needs to be saved for print: the light theme's colours, and a download.

export const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

// Paper is white, even where the screen is dark. The dark theme's rule is inside a media rule.
export function onPaper(name) {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const values = rules.filter((rule) => rule.selectorText === ":root").map((rule) => rule.style.getPropertyValue(name));
  return values.findLast(Boolean).trim();
}

// `picture` gives the address of the figure's image in a format.
export function offerSaving(figure, name, picture) {
  for (const button of figure.querySelectorAll("[data-save]")) {
    const format = button.dataset.save;
    button.onclick = async () =>
      Object.assign(document.createElement("a"), { href: await picture(format), download: `${name}.${format}` }).click();
  }
}
