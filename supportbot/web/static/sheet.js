// A file's page: a tap on a header or a row's number opens its choices.
for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    const dialog = document.getElementById(button.dataset.opens);
    const form = dialog.querySelector("form");
    for (const [name, value] of Object.entries(JSON.parse(button.dataset.fields))) form.elements[name].value = value;
    dialog.querySelector("h2").textContent = button.dataset.title;
    dialog.showModal();
  });
}

// What the file would change depends on this box, so it is saved at once.
for (const box of document.querySelectorAll("[data-saves-to]")) {
  box.addEventListener("change", () => {
    box.form.action = box.dataset.savesTo;
    box.form.submit();
  });
}
