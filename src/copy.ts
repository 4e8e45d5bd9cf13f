/** V8 copies a shorter slice by itself. */
const SHORTEST_SLICE = 13;

/** For text that is kept: a slice would keep the whole string that it was cut from alive. */
export function copyOf<Text extends string>(text: Text): Text {
  return text.length < SHORTEST_SLICE ? text : structuredClone(text);
}
