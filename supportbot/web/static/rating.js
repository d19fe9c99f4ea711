// The customer's tap on the link is their answer.
document.querySelector("[data-tapped]")?.click();
