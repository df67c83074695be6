/** An assignment for a key that someone else chose: `__proto__` too becomes a plain property. */
export function put<T>(object: Record<string, T>, key: string, value: T): void {
  if (key === "__proto__") {
    const attributes = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(object, key, attributes);
  } else {
    object[key] = value;
  }
}
