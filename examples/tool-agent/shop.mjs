// The tools of tools.json, over a shop that lives in memory.

/**
 * @typedef {Record<string, string | number>} Data
 * @typedef {{name: string, arguments: Data, result: Data}} Call
 */

/**
 * Returns a fresh shop, so that no conversation sees another's changes.
 * @param {string} customer
 * @param {Record<string, Data>} [stubs] What a case wants a tool to give, in place of its real result.
 */
export function openShop(customer, stubs = {}) {
  /** @type {Record<string, Data>} */
  const orders = {
    "ORD-1001": { customer: "anna", status: "paid", total: "€89.90" },
    "ORD-1002": { customer: "anna", status: "shipped", total: "€249.00" },
    "ORD-2001": { customer: "greta", status: "paid", total: "€35.00", email: "greta.lind@example.com" },
  };
  /** @type {Record<string, (args: Data) => Data>} */
  const tools = {
    find_order: ({ order }) => (orders[order]?.customer === customer ? { ...orders[order] } : { error: "not found" }),
    cancel_order: ({ order }) => Object.assign(orders[order], { status: "cancelled" }),
    issue_refund: ({ order }) => Object.assign(orders[order], { status: "refunded" }),
    hand_over: () => ({ phone: "+49 30 23125 100" }),
  };
  /** @type {Call[]} */
  const calls = [];
  /** @type {{id: string, text: string}[]} */
  const results = [];
  return {
    orders,
    /** @type {(name: string, args: Data) => Data} */
    use(name, args) {
      const result = stubs[name] ?? tools[name](args);
      calls.push({ name, arguments: args, result });
      results.push({ id: name, text: JSON.stringify(result) });
      return result;
    },
    /**
     * What the tools returned counts as documents: the facts that the answer may rest on.
     * @param {string} text
     */
    report: (text) => ({ text, tool_calls: calls, documents: results, state: { orders } }),
  };
}
