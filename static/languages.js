// Names the languages in a list. The server knows only their codes; the browser knows the names.

const names = new Intl.DisplayNames("en", { type: "language" });
for (const select of document.querySelectorAll("select[name=stopwords], select[name=language]")) {
  const chosen = select.value;
  const languages = [...select.options].filter((option) => /^[a-z]{2,3}$/.test(option.value));
  for (const option of languages) option.text = `${names.of(option.value)} (${option.value})`;
  select.append(...languages.sort((a, b) => a.text.localeCompare(b.text)));
  select.value = chosen;
}
