/** What was first added to a set, or a map's first key. Only for one that is not empty. */
export function oldestIn<Key>(collection: { keys(): Iterator<Key> }): Key {
  return collection.keys().next().value as Key;
}
