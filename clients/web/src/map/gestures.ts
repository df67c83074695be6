// Dragging, pinching, the wheel and clicks, from a mouse or fingers.
import type { Camera } from "./camera.js";

const CLICK_PIXELS = 4;
const ZOOM_PER_PIXEL = 0.002;
const PIXELS_PER_LINE = 30;

export interface GestureListener {
  onClick(x: number, y: number): void;
  onHover(x: number, y: number): void;
  onMove(panned: boolean): void;
}

export function listenForGestures(
  canvas: HTMLElement,
  camera: Camera,
  listener: GestureListener,
): void {
  const held = new Map<number, { x: number; y: number }>();
  let travel = 0;

  canvas.onpointerdown = ({ pointerId, offsetX, offsetY }) => {
    canvas.setPointerCapture(pointerId);
    travel = held.size > 0 ? Infinity : 0;
    held.set(pointerId, { x: offsetX, y: offsetY });
  };
  canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const from = held.get(pointerId);
    const other = [...held.values()].find((point) => point !== from);
    listener.onHover(x, y);
    if (!from) {
      return;
    }
    if (other) {
      const apart = Math.hypot(from.x - other.x, from.y - other.y);
      camera.zoom(Math.hypot(x - other.x, y - other.y) / Math.max(1, apart), other.x, other.y);
    } else {
      camera.pan(x - from.x, y - from.y);
    }
    travel += Math.hypot(x - from.x, y - from.y);
    held.set(pointerId, { x, y });
    listener.onMove(travel > CLICK_PIXELS);
  };
  canvas.onpointerup = ({ pointerId, offsetX, offsetY }) => {
    if (held.delete(pointerId) && travel <= CLICK_PIXELS) {
      listener.onClick(offsetX, offsetY);
    }
  };
  canvas.onpointercancel = ({ pointerId }) => void held.delete(pointerId);
  canvas.onwheel = (event) => {
    const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    event.preventDefault();
    camera.zoom(Math.exp(-pixels * ZOOM_PER_PIXEL), event.offsetX, event.offsetY);
    listener.onMove(false);
  };
}
