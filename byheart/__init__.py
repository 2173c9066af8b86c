"""The doors to byheart. Every Python module is internal; docs/interface.md lists what programs may rely on."""

__version__ = "0.3.0"
