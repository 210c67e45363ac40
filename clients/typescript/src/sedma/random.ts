/** Like `Math.random`, but repeatable: give it `turn.seed`. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    // A counter, scrambled by the last step of MurmurHash3.
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function shuffle<Item>(items: Item[], random: () => number): void {
  for (let last = items.length - 1; last > 0; last--) {
    const place = Math.floor(random() * (last + 1));
    const item = items[last] as Item;
    items[last] = items[place] as Item;
    items[place] = item;
  }
}
