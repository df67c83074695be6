// Elements are made here, and a string only ever becomes a text node.
import { fitCanvas } from "@orrery/client";

type Child = Node | string | false | undefined;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const element = document.querySelector<T>(selector);
  if (!element) {
    throw new Error(`the page has no ${selector}`);
  }
  return element;
}

/** Leaves the text alone if it is the same, so that it can be selected. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

export function dim(text: string): HTMLElement {
  return make("span", { className: "dim" }, text);
}

export function row(...children: Child[]): HTMLElement {
  return make("div", { className: "row" }, ...children);
}

export function link(text: string, onclick: () => void): HTMLButtonElement {
  return make("button", { className: "bare link", type: "button", onclick }, text);
}

export function button(text: string, onclick: () => void): HTMLButtonElement {
  return make("button", { type: "button", onclick }, text);
}

export function swatch(color: string): HTMLElement {
  const element = make("span", { className: "swatch" });
  element.style.background = color;
  return element;
}

/**
 * Gives `parent` the children of `fresh`, but keeps each old one of the same tag. An element that
 * is replaced would lose the focus, or a click that has begun.
 */
export function patch(parent: Element, fresh: readonly Node[]): void {
  fresh.forEach((node, i) => {
    const old = parent.childNodes.item(i) as ChildNode | null;
    if (!old) {
      parent.append(node);
    } else if (
      old instanceof HTMLElement &&
      node instanceof HTMLElement &&
      old.tagName === node.tagName
    ) {
      makeAlike(old, node);
      patch(old, [...node.childNodes]);
    } else if (!old.isEqualNode(node)) {
      old.replaceWith(node);
    }
  });
  while (parent.childNodes.length > fresh.length) {
    parent.lastChild?.remove();
  }
}

function makeAlike(old: HTMLElement, fresh: HTMLElement): void {
  old.onclick = fresh.onclick;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === null) {
      old.removeAttribute(name);
    } else if (name === "style" && value !== old.getAttribute(name)) {
      old.style.cssText = value; // The security policy refuses the attribute.
    } else if (value !== old.getAttribute(name)) {
      old.setAttribute(name, value);
    }
  }
}

/** Gives `parent` these children. It moves none that stays, since that would take its focus. */
export function arrange(parent: Element, wanted: readonly HTMLElement[]): void {
  const kept = new Set<Element>(wanted);
  [...parent.children].filter((child) => !kept.has(child)).forEach((child) => child.remove());
  wanted.forEach((child, i) => {
    if (parent.children[i] !== child) {
      parent.insertBefore(child, parent.children[i] ?? null);
    }
  });
}

export function listRow(
  color: string,
  name: string,
  detail: string,
  onclick: (event: MouseEvent) => void,
): HTMLButtonElement {
  const label = make("span", { className: "grow" }, name);
  return make("button", { className: "bare row", onclick }, swatch(color), label, dim(detail));
}

/** A list of buttons is one stop for Tab, and the arrow keys move in it. */
export function showList(list: HTMLElement, items: readonly HTMLElement[]): void {
  items
    .flatMap((item) => [...item.querySelectorAll("button")])
    .forEach((each, i) => (each.tabIndex = i === 0 ? 0 : -1));
  patch(list, items);
  list.onkeydown ??= (event) => {
    const focused = event.target as HTMLElement;
    const item = focused.parentElement;
    const next = {
      ArrowUp: item?.previousElementSibling?.firstElementChild,
      ArrowDown: item?.nextElementSibling?.firstElementChild,
      ArrowLeft: focused.previousElementSibling,
      ArrowRight: focused.nextElementSibling,
    }[event.key];
    if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
    }
  };
}

export function table(heads: readonly string[], rows: readonly Child[][]): HTMLElement {
  const head = make("tr", {}, ...heads.map((text) => make("th", {}, text)));
  const body = rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell))));
  return make("table", {}, head, ...body);
}

/** Sizes a canvas to its box, clears it, and lets it be drawn on in CSS pixels. */
export function prepare(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  fitCanvas(canvas);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.font = "11px system-ui, sans-serif";
  return context;
}
