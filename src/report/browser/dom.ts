// The part of the DOM that reports use. The whole of it would be declared for the runtime's code too.

export interface PageEvent {
  readonly target: PageElement;
  readonly key: string;
  readonly button: number;
  readonly pointerId: number;
  readonly clientX: number;
  readonly clientY: number;
  readonly deltaY: number;
  readonly ctrlKey: boolean;
  readonly metaKey: boolean;
  readonly altKey: boolean;
  preventDefault(): void;
}

export interface PageElement {
  textContent: string;
  value: string;
  disabled: boolean;
  hidden: boolean;
  matches(selector: string): boolean;
  cloneNode(deep: true): PageElement;
  remove(): void;
  getBBox(): { readonly width: number };
  setPointerCapture(pointerId: number): void;
  append(...children: PageElement[]): void;
  replaceChildren(...children: PageElement[]): void;
  querySelector(selector: string): PageElement;
  querySelectorAll(selector: string): Iterable<PageElement>;
  getAttribute(name: string): string;
  setAttribute(name: string, value: string | number): void;
  getBoundingClientRect(): { readonly x: number; readonly y: number; readonly width: number; readonly height: number };
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
  click(): void;
}

declare const document: PageElement & { createElementNS(namespace: string, tag: string): PageElement };
declare const window: Pick<PageElement, "addEventListener"> & {
  readonly innerHeight: number;
  readonly scrollY: number;
};
declare const XMLSerializer: new () => { serializeToString(element: PageElement): string };
declare function requestAnimationFrame(callback: (nowMs: number) => void): void;

export type Attributes = Readonly<Record<string, string | number>>;

export const page: PageElement = document;
export const browser = window;

export function byId(id: string): PageElement {
  return page.querySelector(`#${id}`);
}

export function setAttributes(element: PageElement, attributes: Attributes): PageElement {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function appendElement(
  namespace: string,
  parent: PageElement,
  tag: string,
  attributes: Attributes,
  text: string,
): PageElement {
  const element = setAttributes(document.createElementNS(namespace, tag), attributes);
  element.textContent = text;
  parent.append(element);
  return element;
}

export function addSvg(parent: PageElement, tag: string, attributes: Attributes = {}, text: string = ""): PageElement {
  return appendElement("http://www.w3.org/2000/svg", parent, tag, attributes, text);
}

export function addHtml(parent: PageElement, tag: string, attributes: Attributes = {}, text: string = ""): PageElement {
  return appendElement("http://www.w3.org/1999/xhtml", parent, tag, attributes, text);
}

export function serialized(element: PageElement): string {
  return new XMLSerializer().serializeToString(element);
}

export function beforeNextPaint(callback: (nowMs: number) => void): void {
  requestAnimationFrame(callback);
}
