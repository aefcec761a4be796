// Sends the form once for each file, to show its progress. Without this, the form sends them all at once.

const form = document.getElementById("upload");
const list = document.querySelector(".uploads");
const { file: chooser, format, dataSource } = form.elements;

const atOnce = 3;
const waiting = [];
let running = 0;

function advance() {
  while (running < atOnce && waiting.length) waiting.shift()();
}

function enqueue(file) {
  const fields = new FormData(form);
  fields.delete("file");
  fields.append("name", file.name);
  fields.append("file", file);

  const row = document.getElementById("pending").content.firstElementChild.cloneNode(true);
  const [name, stop, progress, problem] = row.querySelectorAll("bdi, button, progress, p");
  // As on the server, what could reorder the name is not shown as it is.
  name.textContent = file.name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
  const fail = (cause) => {
    stop.remove();
    progress.remove();
    row.className = "failed";
    problem.textContent = cause;
    problem.hidden = false;
  };

  const request = new XMLHttpRequest();
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  // Once all is sent, stopping would no longer keep it from being stored.
  request.upload.onload = () => stop.remove();
  request.onabort = () => fail("Stopped.");
  request.onerror = () => fail("The file could not be read, or the connection broke. If all of it was sent, it may have been stored.");
  request.onload = () => {
    const results = request.response?.querySelectorAll(".uploads > li") ?? [];
    if (results.length) row.replaceWith(...results);
    else fail(request.response?.querySelector("[role=alert]")?.textContent ?? `The server answered ${request.status}.`);
  };
  request.onloadend = () => {
    running--;
    advance();
  };
  const start = () => {
    running++;
    request.open("POST", form.action);
    request.setRequestHeader("X-Requested-With", "upload");
    request.send(fields);
  };
  stop.onclick = () => {
    if (!waiting.includes(start)) return request.abort();
    waiting.splice(waiting.indexOf(start), 1);
    fail("Stopped.");
  };
  waiting.push(start);
  return row;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  list.prepend(...[...chooser.files].map(enqueue));
  chooser.value = "";
  list.firstElementChild.scrollIntoView({ block: "nearest" });
  advance();
});

const requireSource = () => (dataSource.required = format.value === "");
format.addEventListener("change", requireSource);
requireSource();

// Files may be dropped anywhere on the page, and add to those that are chosen.
const takesDrop = ({ dataTransfer, target }) => dataTransfer.types.includes("Files") && target !== form.elements.metadataFile;
document.addEventListener("dragover", (event) => {
  if (form.classList.toggle("dropping", takesDrop(event))) event.preventDefault();
});
document.addEventListener("dragleave", () => form.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  form.classList.remove("dropping");
  if (!takesDrop(event)) return;
  event.preventDefault();
  const chosen = new DataTransfer();
  for (const file of [...chooser.files, ...event.dataTransfer.files]) chosen.items.add(file);
  chooser.files = chosen.files;
});

addEventListener("beforeunload", (event) => running && event.preventDefault());
