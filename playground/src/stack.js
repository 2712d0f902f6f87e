// Keeps deep recursion from killing Python.
//
// Python measures its own C stack. Near the end it raises RecursionError, and puts off freeing
// objects until it has climbed back. But WebAssembly keeps most of each call on the browser's stack,
// which Python cannot see and which runs out first. So we tell Python that its own stack is small,
// and make the calls that free or print an object, which take almost none of it, pay their share.

const ROOM = 128_000; // bytes: about 300 nested calls through C. A worker in Chromium dies at 500
const [EVERY, SHARE] = [8, 2048]; // every eighth nested call pays for them all
// For each slot of a type: its number in Python's C interface, its signature, and the types that nest.
const SLOTS = /** @type {const} */ ([
  [52, "vp", "Any, tuple, list, dict, set, types.FunctionType, types.FrameType, types.TracebackType"], // tp_dealloc
  [66, "pp", "tuple, list, dict"], // tp_repr
]);

/** @param {import("pyodide").PyodideAPI} python */
export function guardStack(python) {
  const c = /** @type {any} */ (python)._module;
  let depth = 0;
  for (const [number, signature, names] of SLOTS) {
    const code = `import types\nclass Any: pass\n[id(each) for each in (${names})]`; // Any's slots are every class's
    for (const type of python.runPython(code, { globals: python.toPy({ __name__: "stack" }) }).toJs()) {
      const slot = c._PyType_GetSlot(type, number);
      const plain = c.getWasmTableEntry(slot);
      /** @param {number} object */
      const paying = (object) => {
        const top = ++depth % EVERY ? 0 : c.stackSave();
        if (top) c.stackRestore(top - SHARE);
        const result = plain(object);
        if (top) c.stackRestore(top);
        depth--;
        return result;
      };
      c.setWasmTableEntry(slot, c.getWasmTableEntry(c.addFunction(paying, signature)));
    }
  }
  c._PyUnstable_ThreadState_SetStackProtection(c._PyThreadState_Get(), c.stackSave() - ROOM, ROOM);
}
