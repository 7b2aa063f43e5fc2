// Elements are made once and then changed in place, which keeps focus, scroll
// and selected text. Data enters the page only as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function setText(target, text) {
  if (target.textContent !== String(text)) target.textContent = text;
}

// fillList gives parent one child for each item, reusing those that it has.
export function fillList(parent, items, make, fill, skip = 0) {
  while (parent.children.length > items.length + skip) parent.lastElementChild.remove();
  while (parent.children.length < items.length + skip) parent.append(make());
  const children = [...parent.children].slice(skip);
  items.forEach((item, i) => fill(children[i], item));
}

// fillFacts shows [term, value] pairs in a description list.
export function fillFacts(list, facts) {
  fillList(list, facts, () => element("div", "", element("dt"), element("dd")), (fact, [term, value]) => {
    setText(fact.firstChild, term);
    setText(fact.lastChild, value);
  });
}

export const bar = () => element("span", "bar", element("i"));

export function setBar(target, share) {
  target.firstChild.style.width = `${100 * share}%`;
}
