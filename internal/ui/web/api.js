// The token moves from the address to this tab's storage, so that it is in no bookmark or screenshot.
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
}

/** @param {string} name @param {Record<string, string>} parameters */
export async function request(name, parameters) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, { headers }).catch(() => {
    throw new Error("millrace does not answer. If you start it again, open the new address that it prints.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/**
 * @typedef {{flows: string[], outline: Plan, status: Status, queue: FlowFile[], events: ProvenanceEvent[], lineage: Lineage}} Results
 */

/**
 * A warning says that some workers did not answer.
 * @template {keyof Results} Name @param {Name} name @param {Record<string, string>} parameters
 * @returns {Promise<{result: Results[Name], warning?: string}>}
 */
export const ask = async (name, parameters = {}) => (await request(name, parameters)).json();

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
