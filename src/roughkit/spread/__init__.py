"""Tables and granules that live on a Dask cluster, under the searches that threads use."""
