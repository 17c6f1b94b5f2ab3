// Requests, and elements in which text always stays text.

export const query = new URLSearchParams(location.search);

export function address(path, more = {}) {
  return `${path}?${new URLSearchParams({ token: query.get("token"), ...more })}`;
}

export async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(address(path), body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start osteoplan review again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const heading = (text) => html("h2", {}, text);
export const hint = (text) => html("p", { className: "muted" }, text);
export const label = (kind, [x, y], text) => svg("text", { class: kind, x, y }, text);

export function field(text, control) {
  return html("label", { className: "row" }, html("span", {}, text), control);
}

// A row with two buttons, which call `step` with -1 and 1.
export function stepper(text, step, names = ["−", "+"]) {
  const button = (name, n) => html("button", { ariaLabel: `${text} ${name}`, onclick: () => step(2 * n - 1) }, name);
  return html("div", { className: "row" }, html("span", {}, text), ...names.map(button));
}

export function setOptions(select, options, value) {
  select.replaceChildren(...options.map(([key, text = key]) => new Option(text, key)));
  select.value = value;
}

// Follows a drag, calling `move` with the pixels travelled since it began.
export function follow(start, surface, move, end = () => {}) {
  surface.setPointerCapture(start.pointerId);
  surface.onpointermove = (event) => {
    const by = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (by.some(Boolean)) move(by);
  };
  surface.onlostpointercapture = () => {
    surface.onpointermove = null;
    end();
  };
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
