/** @returns {Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of something in the current flow and, unless it says otherwise, group. @param {Place} place */
export function link(place) {
  const { flow, group } = here();
  return `#${new URLSearchParams(Object.entries({ flow, group, ...place }).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`;
}

/** @param {Place} place */
export function go(place) {
  location.hash = link(place);
}
