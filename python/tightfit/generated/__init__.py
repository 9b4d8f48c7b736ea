"""Written by `./run keywords` from src/options/option_table.cpp. Do not edit it."""
