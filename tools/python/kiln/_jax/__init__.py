"""All that needs JAX."""

try:
    import jax  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("kiln needs JAX to trace a function: pip install jax", name="jax") from error
