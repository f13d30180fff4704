const [source, target, swap, input, output, status, doubts, file, key] =
  ["source", "target", "swap", "input", "output", "status", "doubts", "file", "key"]
    .map((id) => document.getElementById(id));
const DOUBTFUL = 0.45;
const PAUSE_MS = 400;
let languages, timer, request;

function element(name, text, properties = {}) {
  return Object.assign(document.createElement(name), { textContent: text }, properties);
}

function tell(message = "", isError = false) {
  status.replaceChildren(message);
  status.classList.toggle("error", isError);
}

async function call(path, options) {
  const response = await fetch(path, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const targetsOf = (code) => languages.find((language) => language.code === code).targets;

function choose(from, into) {
  const options = (wanted) => languages.filter(wanted).map(({ code, name }) => new Option(name, code));
  source.replaceChildren(...options((language) => language.targets.length));
  target.replaceChildren(...options((language) => targetsOf(from).includes(language.code)));
  source.value = input.lang = from;
  target.value = output.lang = targetsOf(from).includes(into) ? into : targetsOf(from)[0];
  swap.disabled = !targetsOf(target.value).includes(from);
  translate();
}

function doubtAbout({ confidence, flags, unknownWords }) {
  if (flags.includes("wrong_language")) return `the original does not look like ${source.selectedOptions[0].text}`;
  if (flags.includes("dropped_text")) return "a part seems to be missing";
  if (confidence >= DOUBTFUL) return "";
  return unknownWords.length ? `unknown words: ${unknownWords.join(", ")}` : "the model is unsure";
}

function show(sentences) {
  output.replaceChildren();
  doubts.replaceChildren();
  for (const sentence of sentences) {
    const doubt = doubtAbout(sentence), text = sentence.text.trimEnd();
    output.append(doubt ? element("mark", text, { title: doubt }) : text, sentence.text.slice(text.length));
    if (doubt) {
      const start = element("bdi", text.length > 40 ? `${text.slice(0, 40)}…` : text);
      doubts.appendChild(element("li", "Check “")).append(start, `”: ${doubt}.`);
    }
  }
}

async function translate() {
  clearTimeout(timer);
  request?.abort();
  const own = (request = new AbortController());
  const fields = { q: input.value, source: source.value, target: target.value, api_key: key.value };
  output.ariaBusy = true;
  try {
    const answer = fields.q.trim() && await call("translate", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...fields, scores: output.dataset.scores === "true" }),
      signal: own.signal,
    });
    const unscored = [{ text: answer.translatedText ?? "", confidence: 1, flags: [] }];
    show(answer.scores?.sentences ?? unscored);
    tell();
  } catch (error) {
    if (own.signal.aborted) return;
    show([]);
    tell(error.message, true);
  }
  output.ariaBusy = false;
}

async function translateFile(chosen) {
  if (!chosen) return;
  const body = new FormData(), into = target.value;
  Object.entries({ source: source.value, target: into, api_key: key.value, file: chosen })
    .forEach(([name, value]) => body.append(name, value));
  tell(`Translating ${chosen.name}…`);
  file.value = "";
  try {
    const { translatedFileUrl } = await call("translate_file", { method: "POST", body });
    // By its token alone, since a proxy may give the server another address.
    const link = element("a", `Download ${chosen.name} in ${into}`, {
      href: `download_file/${translatedFileUrl.split("/").pop()}`,
      download: "",
    });
    tell(link);
    link.click();
  } catch (error) {
    tell(error.message, true);
  }
}

input.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
};
key.onchange = translate;
source.onchange = target.onchange = () => choose(source.value, target.value);
swap.onclick = () => {
  input.value = output.textContent || input.value;
  choose(target.value, source.value);
};
file.onchange = () => translateFile(file.files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") translateFile(event.dataTransfer.files[0]);
};

try {
  const settings = await call("frontend/settings");
  languages = await call("languages");
  document.getElementById("key-row").hidden = !settings.keyRequired;
  document.getElementById("endings").textContent = settings.supportedFilesFormat.join(" ");
  output.dataset.scores = settings.scores;
  choose(settings.language.source.code, settings.language.target.code);
} catch (error) {
  tell(error.message, true);
}
