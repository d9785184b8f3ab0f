"""tools/gpu-check. pack.py makes the folder, and check.py is what runs from it."""
