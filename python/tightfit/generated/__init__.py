"""Written by `./run keywords` from the tables in src/options. Do not edit it."""
