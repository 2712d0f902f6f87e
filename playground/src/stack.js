// Keeps deep recursion from killing Python.
//
// Python measures its own C stack. Near the end it raises RecursionError, and puts off freeing
// objects until it has climbed back. But WebAssembly keeps most of each call on the browser's stack,
// which Python cannot see and which runs out first. So we tell Python that its own stack is small,
// and make the calls that free an object, which take almost none of it, pay their share.

const ROOM = 128_000; // bytes: about 300 nested calls through C. A worker in Chromium dies at 500
const [EVERY, SHARE] = [8, 2048]; // every eighth nested call pays for them all
const DEALLOC = 52; // Py_tp_dealloc
const CONTAINERS = `import types
[id(t) for t in (type("AnyClass", (), {}), tuple, list, dict, types.FrameType, types.TracebackType)]`;

/** @param {import("pyodide").PyodideAPI} python */
export function guardStack(python) {
  const c = /** @type {any} */ (python)._module;
  let depth = 0;
  for (const type of python.runPython(CONTAINERS).toJs()) {
    const slot = c._PyType_GetSlot(type, DEALLOC); // all classes that are written in Python share one
    const free = c.getWasmTableEntry(slot);
    /** @param {number} object */
    const paying = (object) => {
      const top = ++depth % EVERY ? 0 : c.stackSave();
      if (top) c.stackRestore(top - SHARE);
      free(object);
      if (top) c.stackRestore(top);
      depth--;
    };
    c.setWasmTableEntry(slot, c.getWasmTableEntry(c.addFunction(paying, "vp")));
  }
  c._PyUnstable_ThreadState_SetStackProtection(c._PyThreadState_Get(), c.stackSave() - ROOM, ROOM);
}
