"""One lifecycle for all long work.

A job is a kind (`kinds`) and JSON arguments, in a `record` that the engine holds (`store`). It runs
(`running`) in its caller's process or in one of its own (`process`). `control` starts, resumes and
deletes jobs.
"""
