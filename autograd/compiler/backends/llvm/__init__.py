"""The native back end: a tape as machine code, made by LLVM through the package llvmlite.

writer.py      writes LLVM's assembly language, its IR, from ordinary Python expressions
machine.py     turns IR into machine code for this processor
arithmetic.py  the value of each operation. Derivatives arrive on the tape, like all else
kernels.py     small loops over a batch, each compiled once in a process
plan.py        a schedule as a list of calls to those loops
straight.py    one sample's tape as code of its own, with no loop
program.py     runs either kind on a table
epochs.py      runs many steps of training without a return to Python
"""
