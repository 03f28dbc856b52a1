"""The Python interface. This layer alone joins the catalog, tasks, the engine, analysis and reports."""
