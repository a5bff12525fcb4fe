// Panning and zooming, by mouse, touch and buttons.

class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  #pointers = new Map();
  #travelled = 0;

  constructor(frame, content) {
    Object.assign(this, { frame, content });
    frame.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.#pointers.set(event.pointerId, this.#placeOf(event));
      this.#travelled = 0;
    });
    window.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    // The click that ends a drag chooses nothing.
    frame.addEventListener("click", (event) => {
      if (this.#travelled > 5) event.stopPropagation();
      this.#travelled = 0;
    }, true);
    // A plain wheel is left to scroll the page. A touchpad's pinch arrives with ctrlKey set.
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 120), this.#placeOf(event));
    }, { passive: false });
  }

  #placeOf(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = this.#placeOf(event);
    const other = [...this.#pointers.values()].find((place) => place !== before);
    this.#pointers.set(event.pointerId, now);
    this.#travelled += Math.hypot(now.x - before.x, now.y - before.y);
    if (!other) return this.pan(now.x - before.x, now.y - before.y);
    const span = (place) => Math.hypot(place.x - other.x, place.y - other.y) || 1;
    this.zoom(span(now) / span(before), other);
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.content.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  zoom(factor, about = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const change = Math.max(0.001, Math.min(2.5, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.pan((about.x - this.x) * (1 - change), (about.y - this.y) * (1 - change));
  }

  scaleToFit({ left, top, right, bottom }) {
    const { clientWidth: width, clientHeight: height } = this.frame;
    return Math.min((width - 32) / (right - left), (height - 24) / (bottom - top));
  }

  /** Centre an area of the content, as large as fits but no smaller than `least`. */
  fit(area, least) {
    this.scale = Math.max(least, Math.min(1.1, this.scaleToFit(area)));
    this.x = (this.frame.clientWidth - (area.left + area.right) * this.scale) / 2;
    this.y = (this.frame.clientHeight - (area.top + area.bottom) * this.scale) / 2;
    this.pan(0, 0);
  }

  /** Pan no further than it takes to show an area. */
  reveal({ left, top, right, bottom }) {
    const shift = (start, end, origin, size) =>
      Math.max(12 - origin - start * this.scale, Math.min(0, size - 12 - origin - end * this.scale));
    const { clientWidth, clientHeight } = this.frame;
    this.pan(shift(left, right, this.x, clientWidth), shift(top, bottom, this.y, clientHeight));
  }
}
