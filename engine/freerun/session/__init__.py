"""The session document, the work flow, and its HDF5 form."""
