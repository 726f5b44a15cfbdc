"""The method's steps, which move rows. `build` lists them in order, and `mtls_spark.method` decides."""
