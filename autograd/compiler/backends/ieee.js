// The float functions of ieee.py. They are values only: every derivative comes from the table.

/** @param {number} a */
function errorFunction(a) {
  if (!(Math.abs(a) < 6)) return Math.sign(a);
  // erf a = 2/√π · e^(−a²) · (a + 2a³/3 + 4a⁵/15 + …), whose terms all have one sign.
  let [term, sum] = [a, a];
  for (let n = 1; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
    term *= (2 * a * a) / (2 * n + 1);
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-a * a) * sum;
}

/** @type {Record<string, (...operands: number[]) => number>} */
const ownFunctions = {
  div: (a, b) => a / b,
  // JavaScript alone gives NaN for 1 to any power that is not finite.
  pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  erf: errorFunction,
  sigmoid: (a) => (a >= 0 ? 1 : Math.exp(a)) / (1 + Math.exp(-Math.abs(a))),
  softplus: (a) => (a <= 0 ? 0 : a) + Math.log1p(Math.exp(-Math.abs(a))),
  sech2: (a) => (1 / Math.cosh(a)) ** 2,
  relu: (a) => (a <= 0 ? 0 : a),
  step: (a) => (a <= 0 ? 0 : 1),
  maximum: Math.max,
  minimum: Math.min,
  share: (a, b) => (a < b ? 0 : a === b ? 0.5 : 1),
  equal: (a, b) => (a === b ? 1 : 0),
  take: (...operands) => operands.slice(0, -1)[operands[operands.length - 1]] ?? NaN,
  where: (test, a, b) => (test > 0 ? a : b),
};

/** Any other is Math's function of that name. */
export const ieee = Object.assign(Object.create(Math), ownFunctions);
