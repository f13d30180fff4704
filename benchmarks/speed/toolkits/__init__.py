"""One module for each toolkit, with the same functions. Each call runs in a process of its own.

`train(job)` prints `@ TOKENS` after each update, as Marian does. `translator(job)` returns a function from
lines of tokens to lines of tokens.
"""
