// The browser's half of the voting widget. Every text is set with textContent, so none is ever read as HTML.

const CHOICES = [
  { choice: "a", label: "A is better (A)", keys: ["a", "arrowleft"] },
  { choice: "tie", label: "Tie (T)", keys: ["t", "arrowdown"] },
  { choice: "b", label: "B is better (B)", keys: ["b", "arrowright"] },
  { choice: "skip", label: "Skip (S)", keys: ["s"] },
  { choice: "undo", label: "Undo (U)", keys: ["u", "backspace"] },
];

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

const DOUBLE_PRESS = 400; // milliseconds, in which nobody has read a new pair

async function render({ model: mount, host, el }) {
  const model = await host.getModel(mount.get("booth"));
  let lastChoice = null;
  let drawnAt = 0;
  const booth = add(el, "div", "vb-booth tex2jax_ignore mathjax_ignore");
  booth.tabIndex = 0;
  booth.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take A and B for "insert a cell"

  const bar = add(booth, "div", "vb-booth-row");
  const buttons = CHOICES.map(({ choice, label }) => {
    const button = add(bar, "button", "", label);
    button.addEventListener("click", (event) => event.detail < 2 && send(choice)); // a double click is one vote
    return button;
  });
  const meter = add(bar, "progress");
  const progress = add(bar, "span", "vb-booth-progress");
  add(booth, "div", "vb-booth-hint", "Click here to vote with the keyboard.");
  const problem = add(booth, "div", "vb-booth-problem");
  const images = add(booth, "div", "vb-booth-row");
  const instruction = add(booth, "div", "vb-booth-text vb-booth-instruction");
  const answers = add(booth, "div", "vb-booth-row");
  const [a, b] = ["A", "B"].map((side) => {
    const answer = add(answers, "div", "vb-booth-answer");
    add(answer, "b", "", side);
    return add(answer, "div", "vb-booth-text");
  });

  function send(choice) {
    const page = model.get("page");
    booth.focus({ preventScroll: true });
    if (booth.ariaBusy === "true" || !(page.open || choice === "undo")) return;
    if (choice === lastChoice && performance.now() - drawnAt < DOUBLE_PRESS) return;
    lastChoice = choice;
    booth.ariaBusy = "true"; // until the kernel says that the vote is on disk
    progress.textContent = "Saving… If this stays, the kernel has stopped: run the notebook again.";
    model.send({ choice, turn: page.turn });
  }

  function draw() {
    const page = model.get("page");
    images.replaceChildren();
    for (const source of page.images ?? []) add(images, "img").src = source;
    instruction.textContent = page.instruction;
    a.textContent = page.a ?? "";
    b.textContent = page.b ?? "";
    answers.style.display = page.open ? "" : "none";
    problem.textContent = page.problem ?? "";
    progress.textContent = page.progress;
    Object.assign(meter, { max: page.goal, value: page.done });
    buttons.forEach((button, place) => (button.disabled = !page.open && CHOICES[place].choice !== "undo"));
    booth.dataset.turn = page.turn;
    booth.ariaBusy = "false";
    drawnAt = performance.now();
  }

  booth.addEventListener("keydown", (event) => {
    const match = CHOICES.find(({ keys }) => keys.includes(event.key.toLowerCase()));
    if (!match || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) send(match.choice); // a key that is held down is one vote
  });
  model.on("change:page", draw);
  draw();
}

export default { render };
