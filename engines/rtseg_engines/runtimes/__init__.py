"""One module for each runtime. Importing a module imports its runtime."""
