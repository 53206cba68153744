"""Plans: trying a pipeline out once, and then running it on the caller's arrays with as little Python as can be.

A plan first tries its pipeline on a blank input (`survey.py`). If the jobs of that trial give what a call gives, on
noise too, the plan is *frozen*: a submit sets the addresses in those jobs and runs them (`engine/freezing.py`). Frozen
jobs keep their tables and strips, one set for each concurrent submit, which saves 7% of the eval pipeline's time.

If a step draws or looks at pixels, the plan is *live*: a submit runs the programs of a call, with `out` as their
destination (`engine/program/pinned.py`).

So that it can be frozen, a stage must keep image addresses in `Strides` fields. Code that reads pixels outside a kernel
must call `note_reading`, which makes the plan live.
"""
