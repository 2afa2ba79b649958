export type Child = Node | string | false | undefined;

/** Strings become text nodes. No markup is ever parsed, which is what keeps recorded text as text. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const created = document.createElement(tag);
  if (className) created.className = className;
  fill(created, children);
  return created;
}

export function fill(parent: Element, children: readonly Child[]): void {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
}

export function button(label: string, onClick: (clicked: HTMLButtonElement) => void): HTMLButtonElement {
  const created = element("button", "", label);
  created.addEventListener("click", () => onClick(created));
  return created;
}

export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Flips a toggle button, or sets it. */
export function press(toggle: HTMLElement, pressed = !isPressed(toggle)): boolean {
  toggle.setAttribute("aria-pressed", String(pressed));
  return pressed;
}

export function isPressed(toggle: HTMLElement): boolean {
  return toggle.getAttribute("aria-pressed") === "true";
}
