"""Written by `./run keywords` from src/api/option_table.cpp. Do not edit it."""
