// Panning and zooming, by mouse, touch and buttons.

function around(areas) {
  const whole = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const { left, top, right, bottom } of areas) {
    whole.left = Math.min(whole.left, left);
    whole.right = Math.max(whole.right, right);
    whole.top = Math.min(whole.top, top);
    whole.bottom = Math.max(whole.bottom, bottom);
  }
  return whole;
}

class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  #pointers = new Map();
  #travelled = 0;
  /** The areas of the content that are worth seeing. One of them always stays in the frame. */
  landmarks = [];

  constructor(frame, content, onRelease) {
    Object.assign(this, { frame, content });
    frame.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.#pointers.set(event.pointerId, this.#placeOf(event));
      this.#travelled = 0;
    });
    window.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (event) => {
        if (!this.#pointers.delete(event.pointerId) || this.#pointers.size) return;
        this.keepInSight();
        if (type === "pointerup") onRelease();
      });
    }
    new ResizeObserver(() => frame.clientWidth && this.keepInSight()).observe(frame);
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
    this.pan((now.x - before.x) / 2, (now.y - before.y) / 2);
    this.zoom(span(now) / span(before), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.content.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  zoom(factor, about = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const least = Math.min(0.5, this.scale, this.scaleToFit(around(this.landmarks)));
    const change = Math.max(least, Math.min(2.5, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.pan((about.x - this.x) * (1 - change), (about.y - this.y) * (1 - change));
    this.keepInSight();
  }

  /** Zoom about an area, which stays in sight; or, if it is out of sight, about the frame's centre. */
  zoomOn(area, factor) {
    const x = this.x + ((area.left + area.right) / 2) * this.scale;
    const y = this.y + ((area.top + area.bottom) / 2) * this.scale;
    if (x < 0 || y < 0 || x > this.frame.clientWidth || y > this.frame.clientHeight) return this.zoom(factor);
    this.zoom(factor, { x, y });
    this.reveal(area);
  }

  scaleToFit({ left, top, right, bottom }) {
    const { clientWidth: width, clientHeight: height } = this.frame;
    return Math.min((width - 32) / (right - left), (height - 24) / (bottom - top));
  }

  /** Centre an area of the content, as large as fits but no smaller than `least`. */
  fit(area, least = 0) {
    this.scale = Math.max(least, Math.min(1.1, this.scaleToFit(area)));
    this.x = (this.frame.clientWidth - (area.left + area.right) * this.scale) / 2;
    this.y = (this.frame.clientHeight - (area.top + area.bottom) * this.scale) / 2;
    this.keepInSight();
  }

  /** Pan no further than it takes to show an area, or its top left if it is too large. */
  reveal(area) {
    this.pan(...this.#shiftToShow(area));
  }

  #shiftToShow({ left, top, right, bottom }, { clientWidth, clientHeight } = this.frame) {
    const shift = (start, end, origin, size) =>
      Math.max(12 - origin - start * this.scale, Math.min(0, size - 12 - origin - end * this.scale));
    return [shift(left, right, this.x, clientWidth), shift(top, bottom, this.y, clientHeight)];
  }

  keepInSight() {
    const { clientWidth, clientHeight } = this.frame;
    const shifts = this.landmarks.map((area) => this.#shiftToShow(area, { clientWidth, clientHeight }));
    this.pan(...shifts.reduce((a, b) => (Math.hypot(...b) < Math.hypot(...a) ? b : a)));
  }
}
