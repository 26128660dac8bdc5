# A Dask cluster: engine.address, or one started here.
kind: dask
workers: null
address: null
